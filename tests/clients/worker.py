"""Serves the topic "order" with Flowable's own client, until its input closes."""

import sys

from flowable.external_worker_client import (
    ExternalWorkerAcquireJobResponse,
    ExternalWorkerClient,
    WorkerResultBuilder,
    WorkResult,
)
from requests.auth import HTTPBasicAuth


def handle(job: ExternalWorkerAcquireJobResponse, result: WorkerResultBuilder) -> WorkResult | None:
    values = {variable.name: variable.value for variable in job.variables}
    match values["outcome"]:
        case "success":
            success = result.success().variable_int("sum", values["sum"] * 2)
            return success.variable_json("lines", [1])
        case "fault":
            return result.bpmn_error().error_code("soldOut").variable_int("left", 0)
        case "failure":
            failure = result.failure().error_message("down")
            return failure.retries(0).retry_timeout("PT1S")
        case "exception":
            raise RuntimeError("thrown")
    return None


host, user, password = sys.argv[1:]
# Without a host, the client would call Flowable's public site.
if not host.startswith("http://127.0.0.1:"):
    sys.exit("give a loopback address")

client = ExternalWorkerClient(flowable_host=host, auth=HTTPBasicAuth(user, password))
subscription = client.subscribe("order", handle, wait_period_seconds=0.05)
sys.stdin.read()
subscription.unsubscribe()
