#include "cloud/deploy/kubernetes/options.h"

#define FIELD(name) offsetof(KubernetesOptions, name)

const Option KUBERNETES_OPTIONS[] = {
    {"namespace", OPTION_TEXT, FIELD(namespace), "NAME",
     .help = "An existing namespace; without it, that of the context"},
    {"context", OPTION_TEXT, FIELD(context), "NAME",
     .help = "A context of your kubeconfig; without it, the current one"},
    {"storage", OPTION_TEXT, FIELD(storage), "SIZE",
     .help = "The size of the claim that holds the run; a new one has 10Gi"},
    {"storage-class", OPTION_TEXT, FIELD(storage_class), "NAME",
     .help = "The class of a new claim; without it, the cluster's default"},
    {"data-volume", OPTION_TEXT, FIELD(data_volume), "SOURCE",
     .help = "Keep the run here instead: claim:NAME, nfs:SERVER:/PATH, host:/PATH or empty"},
    {"volume", OPTION_LIST, FIELD(volumes), "/DIR=SOURCE",
     .help = "Mount such a source, or secret:NAME. This and the options below are for every role, "
             "unless the value starts with redis:, manager: or worker:"},
    {"request", OPTION_LIST, FIELD(requests), "KEY=AMOUNT",
     .help = "A resource request, such as worker:cpu=500m"},
    {"limit", OPTION_LIST, FIELD(limits), "KEY=AMOUNT",
     .help = "A resource limit, such as ephemeral-storage=1Gi"},
    {"node-selector", OPTION_LIST, FIELD(node_selectors), "KEY=VALUE",
     .help = "Run only on nodes with this label"},
    {"toleration", OPTION_LIST, FIELD(tolerations), "TAINT",
     .help = "Also run on nodes with the taint KEY[=VALUE][:EFFECT]"},
    {"env", OPTION_LIST, FIELD(variables), "NAME=VALUE", .help = "An environment variable"},
    {"secret", OPTION_LIST, FIELD(secrets), "NAME",
     .help = "A Secret whose keys become environment variables"},
    {"pull-secret", OPTION_LIST, FIELD(pull_secrets), "NAME",
     .help = "A Secret with the login of the image's registry"},
    {"pod-timeout", OPTION_DURATION, FIELD(pod_timeout), "D", "5m",
     "How long to wait for a pod to start or end", 1, 86400},
    {0},
};
