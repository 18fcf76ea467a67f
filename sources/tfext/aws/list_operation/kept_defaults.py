"""Notes on the defaults that narrow a list and that aws-list leaves as they are."""

from fnmatch import fnmatchcase
from typing import Any

from tfext.aws.paging.widening import is_left_to_default

_OTHERS = "what other accounts share"
_OLDER = "older entries"

# Operations as a pattern, the parameter that decides, what is left out, and other parameters that lift it.
KEPT_DEFAULTS: list[tuple[str, ...]] = [
    # Ended or inactive things.
    ("*", "IncludeDeleted", "deleted things"),
    ("*", "includeDeleted", "deleted things"),
    ("*", "IncludeDeprecated", "deprecated things"),
    ("*", "includeDeprecated", "deprecated things"),
    ("*", "IncludeDisabled", "disabled things"),
    ("*", "includeInactive", "inactive things"),
    ("*", "IncludeAll", "what is deleted or no longer available"),
    ("*", "includeAll", "what is no longer available"),
    ("application-autoscaling:*", "IncludeNotScaledActivities", "activities that scaled nothing"),
    ("application-signals:GetInstrumentationConfigurationStatus", "Status", "events that are not ACTIVE"),
    ("arc-zonal-shift:ListAutoshifts", "status", "completed autoshifts"),
    ("autoscaling:*", "IncludeDeletedGroups", "deleted groups"),
    ("cloudformation:ListTypeRegistrations", "RegistrationStatusFilter", "finished registrations"),
    ("cloudformation:ListType*", "DeprecatedStatus", "deprecated extensions"),
    ("config:*", "includeDeletedResources", "deleted resources"),
    ("datazone:ListSubscriptionRequests", "status", "accepted and rejected requests"),
    ("datazone:ListSubscriptions", "status", "revoked and cancelled subscriptions"),
    ("ec2:DescribeAvailabilityZones", "AllAvailabilityZones", "zones that the account has not opted into"),
    ("ec2:DescribeRegions", "AllRegions", "disabled regions"),
    ("ecr:*Images", "filter.imageStatus", "archived images, and those being restored"),
    ("ecr:ListImageReferrers", "filter.artifactStatus", "archived artifacts, and those being restored"),
    ("ecs:ListContainerInstances", "status", "inactive container instances"),
    ("ecs:List*TaskDefinitions", "status", "task definitions that are not ACTIVE"),
    ("ecs:ListTasks", "desiredStatus", "tasks that are stopped or told to stop"),
    ("greengrassv2:ListDeployments", "historyFilter", "earlier revisions"),
    ("guardduty:ListMembers", "OnlyAssociated", "accounts that are not current members"),
    ("inspector2:ListMembers", "onlyAssociated", "accounts that are not current members"),
    ("kms:ListKeyRotations", "IncludeKeyMaterial", "key material that no rotation made"),
    ("macie2:ListMembers", "onlyAssociated", "accounts that are not current members"),
    ("redshift-data:ListSessions", "Status", "closed sessions"),
    ("sagemaker-featurestore-runtime:*", "IncludeSoftDeletedRecords", "deleted records"),
    ("secretsmanager:*", "IncludePlannedDeletion", "secrets that are scheduled for deletion"),
    ("securityhub:ListMembers", "OnlyAssociated", "accounts that are not current members"),
    ("signer:ListSigningProfiles", "includeCanceled", "profiles that are not active", "statuses"),
    ("ssm-sap:ListConfigurationCheckOperations", "ListMode", "earlier runs of each check"),
    ("support:*", "includeResolvedCases", "resolved cases"),
    ("synthetics:GetCanaryRuns", "RunType", "dry runs", "DryRunId"),
    ("workdocs:DescribeDocumentVersions", "Include", "incomplete versions"),
    ("workdocs:DescribeUsers", "Include", "inactive users"),
    # A window of time.
    ("apiportal:ListManagedApiEvents", "startedAfter", _OLDER),
    ("application-insights:ListProblems", "StartTime", _OLDER),
    ("assurance:ListAssessmentOutcomes", "startTime", _OLDER),
    ("billing:ListBillingViewSegments", "timeRange", _OLDER),
    ("billing:ListBusinessSupportSubscriptionHistory", "billingMonth", _OLDER),
    ("cloudtrail:ListInsightsMetricData", "StartTime", _OLDER),
    ("cloudtrail:ListPublicKeys", "StartTime", _OLDER),
    ("emr:DescribeJobFlows", "CreatedAfter", _OLDER),
    ("emr:ListNotebookExecutions", "From", _OLDER),
    ("lightsail:GetRelationalDatabaseEvents", "durationInMinutes", _OLDER),
    ("wafv2:ListEvents*", "TimeWindow", _OLDER),
    ("*:DescribeEvents", "Duration", _OLDER, "StartTime"),
    # Things that are not the account's own.
    ("*", "IncludeShared", _OTHERS),
    ("*", "IncludePublic", "what other accounts publish"),
    ("*", "IncludeLinkedAccounts", "linked accounts"),
    ("*", "includeLinkedAccounts", "linked accounts"),
    ("acm-pca:ListCertificateAuthorities", "ResourceOwner", _OTHERS),
    ("cloudformation:ListTypes", "Visibility", "public extensions"),
    ("cloudhsmv2:DescribeBackups", "Shared", _OTHERS),
    ("controltower:ListEnabled*", "includeChildren", "what child units and accounts have enabled"),
    ("greengrassv2:ListComponents", "scope", "public components"),
    ("iam:ListWorkloadIdentityProviders", "ResourceScope", "the organization's providers"),
    ("imagebuilder:List*", "owner", "what others own"),
    ("kms:ListKeys", "ResourceOwners", _OTHERS),
    ("lakeformation:ListLFTags", "ResourceShareType", _OTHERS),
    ("license-manager:*", "ShowAWSManagedLicenseAssetRulesets", "AWS's own rulesets"),
    ("marketplace-catalog:ListEntities", "OwnershipType", _OTHERS),
    ("network-security-manager:ListTemplates", "templateOwner", "AWS's own templates"),
    ("ram:ListPermissionAssociations", "resourceOwner", _OTHERS),
    ("sagemaker:*", "CrossAccountFilterOption", _OTHERS),
    ("glue:GetDatabases", "ResourceShareType", _OTHERS),
    ("ssm:DescribeParameters", "Shared", _OTHERS),
    ("workspaces:DescribeWorkspaceBundles", "Owner", "AWS's own bundles", "BundleIds"),
    # A wider list would be of another place or kind, or would need more permissions.
    ("appmonetization:List*", "stage", "the other stage"),
    ("coda:ListDelegations", "Direction", "incoming delegations"),
    ("datazone:ListRules", "includeCascaded", "inherited rules"),
    ("ec2:DescribeInstanceTypes", "IncludeUnsupportedInRegion", "types that the region lacks"),
    ("ec2:DescribeReservedInstancesOfferings", "InstanceTenancy", "offerings for dedicated hardware"),
    ("ecs:*", "cluster", "every cluster but the one named default"),
    ("ecs:DescribeClusters", "clusters", "every cluster but the one named default"),
    ("ecs:ListDaemons", "clusterArn", "every cluster but the one named default"),
    ("events:List*", "EventBusName", "every event bus but the default one"),
    ("iam:ListAccessKeys", "UserName", "every user but the caller"),
    ("iam:ListMFADevices", "UserName", "every user but the caller"),
    ("iam:ListSSHPublicKeys", "UserName", "every user but the caller"),
    ("iam:ListServiceSpecificCredentials", "UserName", "every user but the caller", "AllUsers"),
    ("iam:ListSigningCertificates", "UserName", "every user but the caller"),
    ("iot:ListAttachedPolicies", "recursive", "inherited policies"),
    ("iot:ListSecurityProfilesForTarget", "recursive", "child groups"),
    ("iot:ListThingsInThingGroup", "recursive", "things in child groups"),
    ("lakeformation:ListPermissions", "IncludeRelated", "permissions on cell filters"),
    ("notifications:*", "includeChildEvents", "events within an aggregate"),
    ("notifications:*", "includeSensitiveEvents", "sensitive events"),
    ("observabilityadmin:*", "AllRegions", "the rules of other regions"),
    ("securityhub:ListOrganizationAdminAccounts", "Feature", "the administrators of SecurityHubV2"),
    ("service-quotas:List*", "QuotaAppliedAtLevel", "quotas of single resources"),
    ("service-quotas:List*", "QuotaRequestedAtLevel", "requests for single resources"),
    ("servicecatalog:ListProvisionedProductPlans", "AccessLevelFilter", "other users' plans"),
    ("servicecatalog:ListRecordHistory", "AccessLevelFilter", "other users' records"),
    ("servicecatalog:ScanProvisionedProducts", "AccessLevelFilter", "other users' products"),
    ("ssm:GetParametersByPath", "Recursive", "parameters further down the path"),
    ("sso-admin:ListInstances", "RegionScope", "instances in other regions"),
]


def kept_default_notes(operation: Any, parameters: dict[str, Any]) -> list[str]:
    name = f"{operation.service_model.service_name}:{operation.name}"
    return [
        f"By default, {operation.name} leaves out {hidden}. Set the parameter {parameter} to choose."
        for pattern, parameter, hidden, *lifted_by in KEPT_DEFAULTS
        if fnmatchcase(name, pattern)
        and is_left_to_default(operation, parameters, parameter)
        and not any(other in parameters for other in lifted_by)
    ]
