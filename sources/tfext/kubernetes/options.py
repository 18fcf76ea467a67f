"""The query fields that say which cluster to read, and how to reach it."""

from typing import Annotated

from pydantic import Field, model_validator

from tfext.authoring.models import NotEmpty, Query
from tfext.errors import SourceError


class ClusterQuery(Query):
    kubeconfig: Annotated[str | None, NotEmpty()] = Field(
        None,
        description="A file's path. Default: KUBECONFIG, ~/.kube/config, then the pod's service account.",
    )
    context: Annotated[str | None, NotEmpty()] = Field(None, description="Default: the current context.")
    bastion: Annotated[str | None, NotEmpty()] = Field(
        None, description="Reach the server by SSH through this [USER@]HOST[:PORT]."
    )
    ssh_config: Annotated[str | None, NotEmpty()] = Field(
        None, description="The ssh config file for the bastion. Default: the user's."
    )

    @model_validator(mode="after")
    def _check_together(self) -> "ClusterQuery":
        if self.ssh_config and not self.bastion:
            raise SourceError("ssh_config is for a bastion. Give bastion too, or leave it out.")
        return self
