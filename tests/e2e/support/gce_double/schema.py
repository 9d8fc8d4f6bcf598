"""Checks requests and replies against Google's discovery documents.

It is stricter than the service, which ignores unknown and output-only fields.
"""

import functools
import json
import re
import uuid
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote, urlsplit

from support import ROOT

from .errors import Violation, require

# Where `.ci/run` unpacks them, from Google's Python client.
FOLDER = ROOT / "build-schemas"
SERVICES = ("compute", "cloudbilling", "cloudresourcemanager", "iam")
# The methods that the double has. Those of two services may share a path.
METHODS = {
    "compute": """
        instances.insert instances.get instances.list instances.delete instances.start
        instances.stop instances.getGuestAttributes instances.setLabels instances.setMetadata
        instances.setScheduling instances.aggregatedList
        zoneOperations.get zoneOperations.wait machineTypes.get
        machineTypes.list projects.get regions.get networks.get firewalls.list images.get
        images.getFromFamily""",
    "cloudbilling": "services.skus.list",
    "cloudresourcemanager": """
        projects.testIamPermissions projects.getIamPolicy projects.getEffectiveOrgPolicy""",
    "iam": "projects.serviceAccounts.testIamPermissions",
}
TYPES = {
    "array": (list,),
    "boolean": (bool,),
    "integer": (int,),
    "number": (int, float),
    "object": (dict,),
    "string": (str,),
}
RANGES = {
    "int32": range(-(2**31), 2**31),
    "uint32": range(2**32),
    "int64": range(-(2**63), 2**63),
    "uint64": range(2**64),
}


class Call(NamedTuple):
    """A request that fits the schema. `parameters` holds those of both the path and the query."""

    name: str
    parameters: dict
    body: dict


def parse_json(text):
    def without_repeats(pairs):
        require(len(dict(pairs)) == len(pairs), f"a key is repeated in {pairs}")
        return dict(pairs)

    try:
        return json.loads(text, object_pairs_hook=without_repeats)
    except ValueError as error:
        raise Violation(f"the body is not JSON: {error}") from error


def _is_request_id(text):
    try:
        return str(uuid.UUID(text)) == text.lower() and uuid.UUID(text).int != 0
    except ValueError:
        return False


def _from_query(text, kind):
    if kind == "integer" and re.fullmatch(r"-?\d+", text):
        return int(text)
    return {"true": True, "false": False}.get(text, text) if kind == "boolean" else text


def are_installed():
    return (FOLDER / "installed").exists()


@functools.cache
def document(service):
    return json.loads((FOLDER / f"{service}.v1.json").read_text())


def _method(service, name):
    *resources, last = name.split(".")
    group = document(service)
    for resource in resources:
        group = group["resources"][resource]
    return group["methods"][last]


def _path_pattern(service, method):
    """{+name} may hold slashes, in the form that its parameter gives."""

    def group(match):
        form = method["parameters"][match[2]]["pattern"].strip("^$") if match[1] else "[^/:]+"
        return f"(?P<{match[2]}>{form})"

    return "/" + document(service)["servicePath"] + re.sub(r"\{(\+?)(\w+)\}", group, method["path"])


class Schema:
    def __init__(self):
        self.services = {name: it for it in SERVICES for name in METHODS[it].split()}
        self._document = None  # of the method that is being checked
        self.methods = {name: _method(it, name) for name, it in self.services.items()}

    def check_request(self, verb, url, body):
        """Gives the Call or raises a Violation. `body` is parsed JSON, or None."""
        parts = urlsplit(url)
        name, given = self._route(verb, parts.path)
        method = self.methods[name]
        self._document = document(self.services[name])
        known = {**self._document["parameters"], **method["parameters"]}
        for key, text in parse_qsl(parts.query, keep_blank_values=True):
            require(key in known and key not in given, f"{name}: unknown or repeated '{key}'")
            given[key] = _from_query(text, known[key]["type"])
        for key, value in given.items():
            self._check(value, known[key], key, name)
        require(not {"access_token", "oauth_token", "key"} & set(given), "a secret is in the URL")
        if "requestId" in given:
            require(_is_request_id(given["requestId"]), "requestId is not a UUID other than zero")
        if "fields" in given:
            self._check_mask(given["fields"], method["response"])
        if "request" in method:
            self._check(body, method["request"], "resource", name)
        else:
            require(not body, f"{name} takes no body")
        return Call(name, given, body)

    def _check_mask(self, mask, rule):
        fields = self._document["schemas"][rule["$ref"]]["properties"]
        for name, inner in re.findall(r"(\w+)(?:\(([^()]*)\))?", mask):
            require(name in fields, f"the mask names '{name}', which is no field")
            if inner:
                self._check_mask(inner, fields[name].get("items", fields[name]))

    def check_reply(self, name, reply):
        self._document = document(self.services[name])
        self._check(reply, self.methods[name]["response"], "reply", None)

    def _route(self, verb, path):
        for name, method in self.methods.items():
            pattern = _path_pattern(self.services[name], method)
            if verb == method["httpMethod"] and (match := re.fullmatch(pattern, path)):
                return name, {key: unquote(text) for key, text in match.groupdict().items()}
        raise Violation(f"no method is {verb} {path}")

    def _check(self, value, rule, where, request):
        """`request` names the method that was called, and is None for a reply."""
        require(not (request and rule.get("readOnly")), f"{where} is output only")
        if "$ref" in rule:
            rule = self._document["schemas"][rule["$ref"]]
        if rule["type"] == "any":
            return
        require(type(value) in TYPES[rule["type"]], f"{where} is not of type {rule['type']}")
        if "enum" in rule:
            require(value in rule["enum"], f"{where} is '{value}', not one of {rule['enum']}")
        if "pattern" in rule:
            # An array's pattern is for its items.
            for text in value if rule["type"] == "array" else [value]:
                fits = re.fullmatch(rule["pattern"], str(text))
                require(fits, f"{where} '{text}' breaks its pattern")
        if (form := rule.get("format")) in RANGES:
            fits = re.fullmatch(r"-?\d+", str(value)) and int(value) in RANGES[form]
            require(fits, f"{where} '{value}' is not an {form}")
        if rule["type"] == "array":
            for index, item in enumerate(value):
                self._check(item, rule["items"], f"{where}[{index}]", request)
        if rule["type"] == "object":
            self._check_fields(value, rule, where, request)

    def _check_fields(self, value, rule, where, request):
        fields = rule.get("properties", {})
        for key, item in value.items():
            field = fields.get(key, rule.get("additionalProperties"))
            require(field, f"{where}.{key} is not a field")
            self._check(item, field, f"{where}.{key}", request)
        for key, field in fields.items():
            needed = f"compute.{request}" in field.get("annotations", {}).get("required", [])
            require(key in value or not needed, f"{where}.{key} is required")
