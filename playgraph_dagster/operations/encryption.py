"""Whether a KMS key lets an AWS service write to the queue or topic that it encrypts."""

from playgraph_dagster.operations.policies import Service, admits
from playgraph_dagster.sources import aws

_ACTIONS = ("kms:GenerateDataKey", "kms:Decrypt")
_AWS_MANAGED = "its key is managed by AWS, and such a key's policy cannot be changed"


def why_shut_out(service: Service, key_id: str | None, region: str | None) -> str | None:
    if not key_id:
        return None
    if "alias/aws/" in key_id:  # Known without the permission to read keys.
        return _AWS_MANAGED
    kms = aws.client("kms", region)
    with aws.translated_errors(f"The key {key_id}"):
        key = kms.describe_key(KeyId=key_id)["KeyMetadata"]
        if key["KeyManager"] == "AWS":
            return _AWS_MANAGED
        if not key["Enabled"]:
            return f"its key {key['KeyId']} is disabled"
        policy = kms.get_key_policy(KeyId=key["Arn"], PolicyName="default")["Policy"]
    if all(admits(policy, service, action) for action in _ACTIONS):
        return None
    return f"the policy of its key {key['KeyId']} does not admit {service}.amazonaws.com"


def cure(service: Service) -> str:
    return (
        f"Use an enabled key of your own, whose policy allows {service}.amazonaws.com "
        "kms:GenerateDataKey* and kms:Decrypt."
    )
