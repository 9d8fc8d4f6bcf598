"""Failures, in the shapes that Google gives them."""


class ApiError(Exception):
    """An HTTP error of the API. `reason` is the word that clients decide by."""

    def __init__(self, status, reason, message, in_details=False):
        super().__init__(message)
        self.status = status
        detail = {"message": message, "domain": "global", "reason": reason}
        self.body = {"error": {"code": status, "message": message, "errors": [detail]}}
        if in_details:  # as the newer services give it
            details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": reason}]
            self.body = {"error": {"code": status, "message": message, "details": details}}


class Violation(ApiError):
    """A request that no correct client sends. The double refuses it and keeps a record."""

    def __init__(self, message):
        super().__init__(400, "invalid", message)


def require(condition, message):
    if not condition:
        raise Violation(message)


def not_found(path):
    return ApiError(404, "notFound", f"The resource '{path}' was not found")


def operation_error(status, code, message):
    """The fields of an operation that is DONE and has failed."""
    errors = [{"code": code, "message": message}]
    return {"error": {"errors": errors}, "httpErrorStatusCode": status}
