"""The names that ARNs use for services and for their kinds of resource.

They are facts from AWS's Service Authorization Reference and botocore's models, and are kept here because
an archive holds only a few of those models.
"""

# A service and a colon, then its kinds. Where an ARN has no kind, as a queue's, this is AWS's name for it.
_KINDS = """
a4b: address-book conference-provider contact device gateway gateway-group network-profile profile room
  schedule skill-group user
access-analyzer: analyzer
account: account
account-access: application
acm: acme-endpoint certificate
acm-pca: certificate-authority
agent-registry: registry
aidevops: agentspace private-connection service
aiops: investigation-group
airflow: environment role
airflow-serverless: workflow
amplify: apps webhooks
amplifybackend: backend
amplifyuibuilder: app
aoss: collection collection-group dashboards
apigateway: account apikeys apis clientcertificates domainnameaccessassociations domainnames portalproducts
  portals restapis tags usageplans vpclinks
app-integrations: application application-association data-integration data-integration-association
  event-integration event-integration-association
appconfig: application deploymentstrategy extension extensionassociation
appfabric: appbundle
appflow: connector connectorprofile flow
application-autoscaling: scalable-target
application-signals: instrumentationConfig slo
application-signals-mcp: mcp-server
appmesh: mesh
appmesh-preview: mesh
apprunner: autoscalingconfiguration connection observabilityconfiguration service vpcconnector
  vpcingressconnection
appstream: app-block app-block-builder application fleet image image-builder stack
appstudio: application connector instance
appsync: apis domainnames
apptest: testcase testconfiguration testrun testsuite
aps: anomalydetector rulegroupsnamespace scraper workspace
arc-region-switch: plan
artifact: agreement compliance-inquiry customer-agreement report
assurance: environment
athena: capacity-reservation datacatalog system-table workgroup
auditmanager: assessment assessmentFramework control
autoscaling: autoScalingGroup launchConfiguration
aws-external-anthropic: workspace
aws-marketplace: DeploymentParameter assessment catalog changeset dashboard entity sellerdashboard
  sellerdataset tax-compliance-profile tax-compliance-profile-change-task verification-type
b2bi: capability partnership profile transformer
backup: accesspoint backup-plan backup-vault framework legal-hold report-plan restore-testing-plan
  tiering-configuration
backup-gateway: gateway hypervisor vm
backup-search: search-export-job search-job
batch: compute-environment consumable-resource job job-definition job-definition-revision job-queue
  scheduling-policy service-environment service-job
bcm-dashboards: dashboard scheduled-report
bcm-data-exports: export table
bcm-pricing-calculator: bill-estimate bill-scenario workload-estimate
bedrock: advanced-prompt-optimization-job agent agent-alias application-inference-profile async-invoke
  automated-reasoning-policy automated-reasoning-policy-version blueprint blueprint-optimization-invocation
  custom-model custom-model-deployment data-automation-invocation data-automation-library
  data-automation-library-ingestion-job data-automation-profile data-automation-project default-prompt-router
  evaluation-job flow foundation-model guardrail guardrail-profile imported-model inference-profile
  knowledge-base marketplace model-copy-job model-customization-job model-evaluation-job model-import-job
  model-invocation-job project prompt prompt-router prompt-version provisioned-model retrieval-instruction
  session system-tool
bedrock-agentcore: ab-test batch-evaluate browser browser-custom browser-profile capacity-provider
  code-interpreter code-interpreter-custom configuration-bundle consent-portal dataset evaluator gateway
  harness memory online-evaluation-config payment-manager policy-engine recommendation registry runtime
  token-vault tool workload-identity-directory
bedrock-mantle: customized-model project reservation
bedrock-websearch: tool
billing: billingview contract
billingconductor: billinggroup customlineitem pricingplan pricingrule
braket: device job quantum-task spending-limit
budgets: budget
bugbust: events
cases: domain
cassandra: keyspace
catalog: portfolio product
ce: anomalymonitor anomalysubscription costcategory
chatbot: chat-configuration custom-action
chime: app-instance media-insights-pipeline-configuration media-pipeline
  media-pipeline-kinesis-video-stream-pool meeting sma vc voice-profile voice-profile-domain
cleanrooms: collaboration configuredtable membership
cleanrooms-ml: audience-generation-job audience-model configured-audience-model configured-model-algorithm
  membership training-dataset
cloud9: environment
clouddirectory: directory schema
cloudformation: changeSet generatedTemplate resourceScan stack stackset stackset-target type
cloudfront: anycast-ip-list cache-policy connection-function connection-group continuous-deployment-policy
  distribution distribution-tenant field-level-encryption-config field-level-encryption-profile function
  key-value-store origin-access-control origin-access-identity origin-request-policy realtime-log-config
  response-headers-policy streaming-distribution trust-store vpcorigin
cloudhsm: backup cluster
cloudsearch: domain
cloudshell: environment
cloudtrail: channel dashboard eventdatastore trail
cloudwatch: access-grant access-profile alarm alarm-mute-rule alert dashboard dataset domain
  ingestion-endpoint insight-rule integration metric-stream omni-dashboard organization-access-grant
  organization-domain service slo space view
codeartifact: domain package package-group repository
codebuild: build build-batch fleet project report report-group sandbox
codecatalyst: connections identity-center-applications space
codecommit: repository
codeconnections: connection host repository-link
codedeploy: application deploymentconfig deploymentgroup instance
codeguru-profiler: profilingGroup
codeguru-reviewer: association
codeguru-security: scans
codepipeline: action actiontype pipeline stage webhook
codestar: project
codestar-connections: connection host repository-link
codestar-notifications: notificationrule
codewhisperer: customization profile
cognito-identity: identitypool
cognito-idp: userpool
cognito-sync: identitypool
comprehend: document-classification-job document-classifier document-classifier-endpoint
  dominant-language-detection-job entities-detection-job entity-recognizer entity-recognizer-endpoint
  events-detection-job flywheel key-phrases-detection-job pii-entities-detection-job sentiment-detection-job
  targeted-sentiment-detection-job topics-detection-job
compute-optimizer: automation-rule
config: aggregation-authorization config-aggregator config-rule configuration-recorder conformance-pack
  connector organization-config-rule organization-conformance-pack remediation-configuration stored-query
connect: customer-managed-view-version instance phone-number qualified-aws-managed-view
  qualified-customer-managed-view qualified-metric traffic-distribution-group view
connect-campaigns: campaign
consoleapp: device
continuum: collectors environments integrations
controlcatalog: common-control control domain objective
controltower: baseline enabledbaseline enabledcontrol landingzone
cur: definition
databrew: dataset job project recipe ruleset schedule
dataexchange: data-grants data-sets event-actions jobs
datapipeline: pipeline
datasync: agent location system task
datazone: domain
dax: cache
deadline: farm license-endpoint monitor
detective: graph
devicefarm: artifact device deviceinstance devicepool instanceprofile job networkprofile project run sample
  session suite test testgrid-project testgrid-session upload vpceconfiguration
directconnect: dx-gateway dx-resiliency-group dxcon dxlag dxvif
dlm: policy
dms: assessment-run cert data-migration data-provider endpoint es individual-assessment instance-profile
  migration-project rep replication-config subgrp task
docdb-elastic: cluster cluster-snapshot
drs: job launch-configuration-template recovery-instance recovery-plan recovery-plan-execution
  replication-configuration-template source-network source-server
ds: directory
dsql: cluster
dynamodb: bulk-operation global-table table
ec2: application-status-check capacity-block capacity-manager-data-export capacity-reservation
  capacity-reservation-cancellation-quote capacity-reservation-fleet capacity-reservation-modification-quote
  carrier-gateway client-vpn-endpoint coip-pool customer-gateway declarative-policies-report dedicated-host
  dhcp-options egress-only-internet-gateway elastic-gpu elastic-ip export-image-task export-instance-task
  fleet fpga-image host-reservation image image-usage-report import-image-task import-snapshot-task instance
  instance-connect-endpoint instance-event-window internet-gateway ipam
  ipam-external-resource-verification-token ipam-internet-registry-association ipam-policy ipam-pool
  ipam-pool-allocation ipam-prefix-list-resolver ipam-prefix-list-resolver-target ipam-resource-discovery
  ipam-resource-discovery-association ipam-scope ipv4pool-ec2 ipv6pool-ec2 key-pair launch-template
  local-gateway local-gateway-route-table local-gateway-route-table-virtual-interface-group-association
  local-gateway-route-table-vpc-association local-gateway-virtual-interface
  local-gateway-virtual-interface-group mac-modification-task natgateway network-acl
  network-insights-access-scope network-insights-access-scope-analysis network-insights-analysis
  network-insights-path network-interface outpost-lag placement-group prefix-list replace-root-volume-task
  reserved-instances route-server route-server-endpoint route-server-peer route-table secondary-interface
  secondary-network secondary-subnet security-group security-group-rule snapshot spot-fleet-request
  spot-instances-request subnet subnet-cidr-reservation traffic-mirror-filter traffic-mirror-filter-rule
  traffic-mirror-session traffic-mirror-target transit-gateway transit-gateway-attachment
  transit-gateway-connect-peer transit-gateway-metering-policy transit-gateway-multicast-domain
  transit-gateway-policy-table transit-gateway-route-table transit-gateway-route-table-announcement
  verified-access-endpoint verified-access-endpoint-target verified-access-group verified-access-instance
  verified-access-policy verified-access-trust-provider volume vpc vpc-block-public-access-exclusion
  vpc-encryption-control vpc-endpoint vpc-endpoint-connection vpc-endpoint-service
  vpc-endpoint-service-permission vpc-flow-log vpc-peering-connection vpn-concentrator vpn-connection
  vpn-connection-device-type vpn-gateway
ecr: repository
ecr-public: registry repository
ecs: capacity-provider cluster container-instance daemon daemon-deployment daemon-revision
  daemon-task-definition gateway gateway-route service service-deployment service-revision task
  task-definition task-set
eks: access-entry addon capability cluster cluster-access-policy dashboard eks-anywhere-subscription
  fargateprofile identityproviderconfig nodegroup podidentityassociation
elastic-inference: elastic-inference-accelerator
elasticache: cluster globalreplicationgroup parametergroup replicationgroup reserved-instance securitygroup
  serverlesscache serverlesscachesnapshot snapshot subnetgroup user usergroup
elasticbeanstalk: application applicationversion configurationtemplate environment platform solutionstack
elasticfilesystem: access-point file-system
elasticloadbalancing: listener listener-rule loadbalancer targetgroup truststore
elasticmapreduce: cluster editor notebook-execution studio
elastictranscoder: job pipeline preset
elemental-appliances-software: quote
elemental-inference: dictionary feed
elemental-support-cases: case
emr-containers: jobtemplates securityconfigurations virtualclusters
emr-serverless: applications
end-user-messaging: brand-profile notify-code-configuration
entityresolution: idmappingworkflow idnamespace matchingworkflow providerservice schemamapping
es: domain
events: api-destination archive connection endpoint event-bus event-busv2 event-source event-sourcev2 replay
  rule subscriber target
eventsbilltoaws: approve info
evidently: project segment
evs: environment
execute-api: domainnames execute-api-general
finspace: environment kxEnvironment user
finspace-api: credentials
firehose: deliverystream
fis: action experiment experiment-template safety-lever
fms: applications-list policy protocols-list resource-set
forecast: algorithm dataset dataset-group dataset-import-job explainability explainability-export forecast
  forecast-endpoint forecast-export-job monitor predictor predictor-backtest-export-job what-if-analysis
  what-if-forecast what-if-forecast-export
frauddetector: batch-import batch-prediction detector detector-version entity-type event-type external-model
  label list model model-version outcome rule variable
freertos: configuration subscription
fsx: association backup file-cache file-system snapshot storage-virtual-machine task volume
gamelift: alias build containerfleet containergroupdefinition fleet gameservergroup gamesessionqueue location
  matchmakingconfiguration matchmakingruleset script
gameliftstreams: application streamgroup
geo: api-key geofence-collection job map place-index route-calculator tracker
geo-maps: provider
geo-places: provider
geo-routes: provider
glacier: vaults
globalaccelerator: accelerator attachment
glue: blueprint catalog completion connection connectionType crawler customEntityType dataQualityRuleset
  database devEndpoint integration integrationresourceproperty job mlTransform registry schema session table
  tableVersion trigger usageProfile userDefinedFunction workflow
grafana: workspaces
greengrass: components coreDevices deployments greengrass
groundstation: agent config contact dataflow-endpoint-group ephemeris groundstation mission-profile satellite
guardduty: detection-rule detector malware-protection-plan
health: event
health-agent: domain
healthlake: dataTransformationProfile datastore
honeycode: screen screen-automation table workbook
iam: access-report assumed-role contextProvider delegation-request federated-user group instance-profile mfa
  oidc-provider policy role role-template root saml-provider server-certificate sms-mfa user
identity-sync: profile target
identitystore: group identitystore membership user
imagebuilder: component container-recipe distribution-configuration image image-pipeline image-recipe
  infrastructure-configuration lifecycle-execution lifecycle-policy workflow workflow-execution
  workflow-step-execution
inspector2: codesecurity-integration connector finding owner
interconnect: connection environment
internetmonitor: internet-event monitor
invoicing: invoice-unit procurement-portal-preference
iot: authorizer billinggroup cacert cert certificateprovider client command custommetric dimension
  domainconfiguration fleetmetric index job jobtemplate mitigationaction otaupdate package policy
  provisioningtemplate rolealias rule ruledestination scheduledaudit securityprofile stream thing thinggroup
  thingtype topic topicfilter tunnel
iotanalytics: channel dataset datastore pipeline
iotdeviceadvisor: suitedefinition suiterun
iotevents: alarmModel detectorModel input
iotfleethub: application
iotfleetwise: campaign decoder-manifest fleet model-manifest signal-catalog state-template vehicle
iotmanagedintegrations: account-association credential-locker managed-thing ota-task provisioning-profile
iotsitewise: access-policy asset asset-model computation-model dashboard dataset gateway portal project
  time-series workspace
iottwinmaker: metadata-transfer-job workspace
iotwireless: Destination DeviceProfile FuotaTask ImportTask MulticastGroup NetworkAnalyzerConfiguration
  ServiceProfile SidewalkAccount WirelessDevice WirelessGateway WirelessGatewayTaskDefinition
iq: attachment buyer call company conversation expert listing paymentRequest paymentSchedule proposal request
  seller token
iq-permission: permission
ivs: ad-configuration channel composition encoder-configuration failover-slate-configuration
  ingest-configuration playback-key playback-restriction-policy public-key recording-configuration stage
  storage-configuration stream-key
ivschat: logging-configuration room
kafka: channel cluster configuration group replicator topic transactional-id vpc-connection
kafkaconnect: connector connector-operation custom-plugin worker-configuration
kendra: index
kendra-ranking: rescore-execution-plan
kinesis: channel consumer stream
kinesisanalytics: application
kinesisvideo: channel stream
kms: alias key
lambda: capacity-provider code-signing-config event-source-mapping function layer microvm-image
  network-connector web-function
launchwizard: deployment
lex: bot bot-alias bot-channel intent slottype test-set
license-manager: grant license license-asset-group license-asset-ruleset license-configuration
  report-generator
license-manager-linux-subscriptions: subscription-provider
license-manager-user-subscriptions: identity-provider instance-user license-server-endpoint
  product-subscription
lightsail: Alarm Bucket Certificate CloudFormationStackRecord ContactMethod ContainerService Disk DiskSnapshot
  Distribution Domain ExportSnapshotRecord Instance InstanceSnapshot KeyPair LoadBalancer
  LoadBalancerTlsCertificate RelationalDatabase RelationalDatabaseSnapshot StaticIp
logs: anomaly-detector delivery delivery-destination delivery-source destination log-group lookup-table
  scheduled-query
lookoutequipment: dataset inference-scheduler label-group model
lookoutmetrics: Alert AnomalyDetector MetricSet
lookoutvision: model project
m2: app env
machinelearning: batchprediction datasource evaluation mlmodel
macie2: allow-list classification-job custom-data-identifier findings-filter member
managedblockchain: accessors invitations members networks nodes proposals
mapcredits: agreement
mediaconnect: bridge destinationEndpoint entitlement flow gateway offering output reservation routerInput
  routerNetworkInterface routerOutput source sourceEndpoint
mediaconvert: certificates jobTemplates jobs presets queues
medialive: channel channelPlacementGroup cloudwatch-alarm-template cloudwatch-alarm-template-group cluster
  eventbridge-rule-template eventbridge-rule-template-group input inputDevice inputSecurityGroup multiplex
  network node offering reservation sdiSource signal-map
mediapackage: channels harvest_jobs origin_endpoints
mediapackage-vod: assets packaging-configurations packaging-groups
mediapackagev2: channelGroup
mediastore: container
mediatailor: channel liveSource playbackConfiguration prefetchSchedule program sourceLocation vodSource
medical-imaging: datastore
memorydb: acl cluster multiregioncluster multiregionparametergroup parametergroup reservednode snapshot
  subnetgroup user
mgh: automation-run automation-unit connectionresource progressUpdateStream
mgn: application connector export import job launch-configuration-template network-migration-definition
  remote-source-action remote-source-action-job replication-configuration-template source-server
  vcenter-client wave
migrationhub-orchestrator: template workflow
mobiletargeting: apps phone recommenders reports templates
monitron: project
mpa: approval-team identity-source session
mq: broker configuration
neptune-db: database
neptune-graph: export-task graph graph-snapshot import-task
network-firewall: container-association firewall firewall-policy firewall-policy-v2 firewall-rulegroup
  ips-rulegroup proxy proxy-configuration proxy-rule-group stateful-rulegroup stateless-rulegroup
  tls-configuration vpc-endpoint-association
network-security-manager: deployment policy rule scope template
networkflowmonitor: monitor scope
networkmanager: attachment connect-peer connection core-network device global-network link peering site
networkmonitor: monitor probe
nimble: eula eula-acceptance launch-profile streaming-image streaming-session streaming-session-backup studio
  studio-component
notifications: configuration managed-notification-configuration
notifications-contacts: emailcontact
nova-act: workflow-definition
oam: link sink
observabilityadmin: dataset-integration organization-centralization-rule organization-telemetry-rule
  s3tableintegration telemetry-pipeline telemetry-rule
odb: autonomous-database autonomous-database-backup cloud-autonomous-vm-cluster cloud-exadata-infrastructure
  cloud-vm-cluster db-node exadb-vm-cluster exascale-db-storage-vault odb-network odb-peering-connection
omics: annotationStore configuration referenceStore run runBatch runCache runGroup sequenceStore task
  variantStore workflow
one: device-configuration-template device-instance site user
opensearch: application datasource
opsworks: stack
opsworks-cm: backup server
organizations: account handshake organization ou policy resourcepolicy root transfer
osis: blueprint endpoint pipeline
outposts: outpost site
panorama: applicationInstance device package
partnercentral: catalog
payment-cryptography: alias key
payments: connectedaccount payment-instrument
pca-connector-ad: connector directory-registration
pca-connector-scep: connector
pcs: cluster
personalize: algorithm batch-inference-job batch-segment-job campaign data-deletion-job data-insights-job
  dataset dataset-export-job dataset-group dataset-import-job event-tracker feature-transformation filter
  metric-attribution recipe recommender schema solution
pi: metrics perf-reports
pipes: pipe
polly: lexicon
pricingplanmanager: subscription
private-networks: device-identifier network network-resource network-site order
profile: domains
proton: component deployment environment environment-account-connection environment-template
  environment-template-major-version environment-template-minor-version environment-template-version
  repository service service-template service-template-major-version service-template-minor-version
  service-template-version
purchase-orders: purchase-order
qapps: application
qbusiness: application
qdeveloper: codeTransformation plugin
qldb: ledger stream
quicksight: access-control-application account action-connector agent analysis app approval-policy
  asset-bundle-export-job asset-bundle-import-job assignment automation-group brand customization
  custompermissions dashboard dataset datasource dlpsetting email-customization-template extension
  extension-access flow folder group inbound-connector knowledge-base limits-profile namespace
  oauthClientApplication space template theme topic user vpcConnection
ram: permission resource-share resource-share-invitation
rbin: rule
rds: auto-backup cev cluster cluster-auto-backup cluster-endpoint cluster-pg cluster-snapshot db
  db-capacity-reservation db-proxy db-proxy-endpoint deployment es global-cluster integration og pg ri secgrp
  shard-group snapshot snapshot-tenant-database subgrp target-group tenant-database
rds-db: dbuser
redshift: cluster datashare dbgroup dbname dbuser eventsubscription hsmclientcertificate hsmconfiguration
  integration namespace parametergroup qev2idcapplication redshiftidcapplication securitygroup
  securitygroupingress snapshot snapshotcopygrant snapshotschedule subnetgroup usagelimit
redshift-serverless: managed-workgroup managedvpcendpoint namespace recoverypoint snapshot workgroup
refactor-spaces: environment
rekognition: collection project streamprocessor
repostspace: space
resiliencehub: app app-assessment policy recommendation-template resiliency-policy service system
  test-template
resource-explorer-2: index managed-view view
resource-groups: group
robomaker: deployment-fleet deployment-job robot robot-application simulation-application simulation-job
  simulation-job-batch world world-export-job world-generation-job world-template
rolesanywhere: crl profile subject trust-anchor
route53: change cidrcollection delegationset healthcheck hostedzone queryloggingconfig trafficpolicy
  trafficpolicyinstance
route53-recovery-control: cluster controlpanel
route53-recovery-readiness: cell readiness-check recovery-group resource-set
route53globalresolver: access-source access-token dns-view firewall-domain-list global-resolver
route53profiles: profile profile-association
route53resolver: autodefined-rule firewall-config firewall-domain-list firewall-rule-group
  firewall-rule-group-association outpost-resolver resolver-config resolver-dnssec-config resolver-endpoint
  resolver-query-log-config resolver-rule
rtbfabric: gateway
rum: appmonitor
s3: access-grants accesspoint async-request bucket job object storage-lens storage-lens-group
s3-object-lambda: accesspoint
s3-outposts: outpost
s3express: accesspoint bucket
s3files: file-system
s3tables: bucket
s3vectors: bucket
sagemaker: action ai-benchmark-job ai-recommendation-job ai-workload-config algorithm app app-image-config
  artifact automl-job cluster cluster-scheduler-config code-repository compilation-job compute-quota context
  data-quality-job-definition device-fleet domain edge-deployment edge-packaging-job endpoint endpoint-config
  experiment experiment-trial experiment-trial-component feature-group flow-definition hub hub-content
  human-loop human-task-ui hyper-parameter-tuning-job image image-version inference-component
  inference-experiment inference-recommendations-job job labeling-job lineage-group mlflow-app
  mlflow-tracking-server model model-bias-job-definition model-card model-explainability-job-definition
  model-package model-package-group model-quality-job-definition monitoring-schedule notebook-instance
  notebook-instance-lifecycle-config optimization-job partner-app pipeline processing-job project
  reserved-capacity sagemaker-catalog shared-model shared-model-event space studio-lifecycle-config
  training-job training-plan training-session transform-job user-profile workforce workteam
sagemaker-geospatial: earth-observation-job raster-data-collection vector-enrichment-job
savingsplans: savingsplan
scheduler: schedule schedule-group
schemas: discoverer registry schema
scn: instance
sdb: domain
secretsmanager: secret
security-ir: case membership
securityagent: agent-space application integration private-connection security-requirement-pack target-domain
securityhub: aggregatorv2 automation-rule automation-rulev2 configuration-policy connector connectorv2
  finding-aggregator hub hubv2 product
securitylake: data-lake subscriber
serverlessrepo: applications
servicecatalog: applications attribute-groups
servicediscovery: namespace service
servicequotas: quota
ses: addon-instance addon-subscription configuration-set contact-list custom-verification-email-template
  dedicated-ip-pool deliverability-test-report export-job identity import-job mailmanager-address-list
  mailmanager-archive mailmanager-ingress-point mailmanager-rule-set mailmanager-smtp-relay
  mailmanager-traffic-policy multi-region-endpoint reputation-policy template tenant
shield: attack protection protection-group
signer: signing-jobs signing-profiles
signin: console external-client oauth2 service-principal
simspaceweaver: simulation
sms-voice: configuration-set message notify-configuration opt-out-list phone-number pool protect-configuration
  rcs-agent registration registration-attachment sender-id verified-destination-number
snow-device-management: managed-device task
sns: topic
social-messaging: phone-number-id waba
sqlworkbench: chart connection notebook query
sqs: queue
ssm: association automation-definition automation-execution cloud-connector document maintenancewindow
  managed-instance managed-instance-inventory opsitem opsitemgroup opsmetadata parameter patchbaseline
  resource-data-sync servicesetting session windowtarget windowtask
ssm-contacts: contact contactchannel engagement page rotation
ssm-incidents: incident-record replication-set response-plan
ssm-quicksetup: configuration-manager
ssm-sap: application component database
sso: account application applicationProvider instance permissionSet trustedTokenIssuer
states: activity execution express mapRun stateMachine
storagegateway: fs-association gateway share tape tapepool
sts: federated-user self
supportauthz: supportpermit supportpermitrequest
swf: domain
synthetics: canary group
textract: adapters
thinclient: device environment softwareset
timestream: database scheduled-query
timestream-influxdb: db-backup db-cluster db-instance db-parameter-group
tnb: function-instance function-package network-instance network-operation network-package
transcribe: analytics analytics-category language-model medical-scribe-job medical-transcription-job
  medical-vocabulary transcription-job vocabulary vocabulary-filter
transfer: agreement certificate connector host-key profile server user webapp workflow
transform: connector profile
transform-custom: analysis campaign finding package remediation repository source
translate: parallel-data terminology
trustedadvisor: checks
ts: execution tool
vendor-insights: data-source security-profile
verifiedpermissions: policy-store policy-store-alias
voiceid: domain
vpc-lattice: accesslogsubscription domainverification resourceconfiguration resourceendpointassociation
  resourcegateway service servicenetwork servicenetworkresourceassociation servicenetworkserviceassociation
  servicenetworkvpcassociation targetgroup
waf: bytematchset geomatchset ipset ratebasedrule regexmatch regexpatternset rule rulegroup sizeconstraintset
  sqlinjectionset webacl xssmatchset
waf-regional: bytematchset geomatchset ipset ratebasedrule regexmatch regexpatternset rule rulegroup
  sizeconstraintset sqlinjectionset webacl xssmatchset
wafv2: global ipset managedruleset regexpatternset regional rulegroup webacl
wellarchitected: agent-profile agent-recommendation lens profile review-template workload
wickr: network
wisdom: ai-agent ai-guardrail ai-prompt assistant association content content-association knowledge-base
  message-template quick-response session
workdocs: organization
worklink: fleet
workmail: organization
workmailmessageflow: message
workspaces: connectionalias directory workspace workspaceapplication workspacebundle workspacecertificate
  workspaceimage workspaceipgroup workspacespool
workspaces-instances: workspaceinstance
workspaces-web: browserSettings dataProtectionSettings identityProvider ipAccessSettings networkSettings
  portal sessionLogger trustStore userAccessLoggingSettings userSettings
xray: group sampling-rule
"""

# Services for which AWS publishes no kinds.
_WITHOUT_KINDS = """
a2c abuse acps action-recommendations activate agent-discovery agentaccess-mcp amplifygen3 apiportal
application-cost-profiler application-transformation applicationinsights appmonetization arc-zonal-shift
arsenal automate autoscaling-plans aws-marketplace-management aws-mcp aws-portal awsconnector backup-external
backup-storage bcm-recommended-actions cloudextensions coda coda-access codedeploy-commands-secure codeguru
comprehendmedical consolidatedbilling context cost-optimization-hub credentialbroker crowd cs
customer-verification datazonecontrol dbqms deepcomposer deeplens deepracer devops-guru discovery ec2messages
ecs-mcp eks-mcp elemental-activations elemental-support-content finops-agent freetier gamesparks
groundtruthlabeling identitystore-auth importexport inspector inspector-scan inspector2-telemetry
iot-device-tester iotroborunner iotthingsgraph lakeformation managedblockchain-query
marketplacecommerceanalytics mechanicalturk mediaimport migrationhub-strategy mobileanalytics mobilehub
network-security-director networkmanager-chat osm partnercentral-account-management pricing q researchstudio
rhelkb route53domains sagemaker-data-science-assistant sagemaker-groundtruth-synthetic
sagemaker-unified-studio-mcp serviceextract simscape sms snowball ssm-guiconnect ssmmessages sso-directory
startups sumerian support support-console supportapp supportplans supportrecommendations sustainability tax
tiros user-subscriptions uxc wam
"""

# Names from botocore, IAM or common speech that no ARN has, each with the service that was probably meant.
_OTHER_NAMES = """
abuse-signal=abuse accessanalyzer=access-analyzer account-access-runtime=account-access
aco-automation=compute-optimizer agent-registry-control=agent-registry alb=elasticloadbalancing amp=aps
apigatewaymanagementapi=execute-api apigatewayv2=apigateway appconfigcloudextension=appconfig
appconfigdata=appconfig appintegrations=app-integrations application-insights=applicationinsights
applicationcostprofiler=application-cost-profiler aurora=rds backupsearch=backup-search bedrock-agent=bedrock
bedrock-agent-runtime=bedrock bedrock-agentcore-control=bedrock-agentcore bedrock-data-automation=bedrock
bedrock-data-automation-runtime=bedrock bedrock-runtime=bedrock chime-sdk-identity=chime
chime-sdk-media-pipelines=chime chime-sdk-meetings=chime chime-sdk-messaging=chime chime-sdk-voice=chime
cleanroomsml=cleanrooms-ml cloudcontrol=cloudformation cloudfront-keyvaluestore=cloudfront cloudhsmv2=cloudhsm
cloudsearchdomain=cloudsearch cloudtrail-data=cloudtrail cloudwatchomni=cloudwatch
codeguruprofiler=codeguru-profiler cognito=cognito-idp compute-optimizer-automation=compute-optimizer
connect-contact-lens=connect connectcampaigns=connect-campaigns connectcampaignsv2=connect-campaigns
connectcases=cases connecthealth=health-agent connectparticipant=execute-api connectscheduling=connect
credentialbroker-control=credentialbroker customer-profiles=profile devops-agent=aidevops docdb=rds ds-data=ds
dynamodbstreams=dynamodb ebs=ec2 ec2-instance-connect=ec2 efs=elasticfilesystem eks-auth=eks elasticsearch=es
elb=elasticloadbalancing elb-proxy=elasticloadbalancing elbv2=elasticloadbalancing
elementalinference=elemental-inference emr=elasticmapreduce endusermessaging=end-user-messaging
eventbridge=events eventbridgev2=events forecastquery=forecast greengrassv2=greengrass iam-toolbox=iam
iot-data=iot iot-jobs-data=iot iot-managed-integrations=iotmanagedintegrations iotjobsdata=iot
iotsecuretunneling=iot ivs-realtime=ivs kafka-cluster=kafka keyspaces=cassandra keyspacesstreams=cassandra
kinesis-video-archived-media=kinesisvideo kinesis-video-media=kinesisvideo
kinesis-video-signaling=kinesisvideo kinesis-video-webrtc-storage=kinesisvideo
kinesisanalyticsv2=kinesisanalytics lambda-core=lambda lambda-microvms=lambda lambda-web=lambda
launch-wizard=launchwizard lex-models=lex lex-runtime=lex lexv2-models=lex lexv2-runtime=lex location=geo
macie=macie2 mailmanager=ses marketplace-agreement=aws-marketplace marketplace-catalog=aws-marketplace
marketplace-deployment=aws-marketplace marketplace-discovery=aws-marketplace
marketplace-entitlement=aws-marketplace marketplace-reporting=aws-marketplace mediastore-data=mediastore
meteringmarketplace=aws-marketplace migration-hub-refactor-spaces=refactor-spaces migrationhub-config=mgh
migrationhuborchestrator=migrationhub-orchestrator migrationhubstrategy=migrationhub-strategy
monitoring=cloudwatch msk=kafka mturk=mechanicalturk mwaa=airflow mwaa-serverless=airflow-serverless
neptune=rds neptunedata=neptune-db nlb=elasticloadbalancing notificationscontacts=notifications-contacts
opensearchmemory=osm opensearchserverless=aoss partnercentral-account=partnercentral
partnercentral-analytics=partnercentral partnercentral-benefits=partnercentral
partnercentral-channel=partnercentral partnercentral-marketing=partnercentral
partnercentral-revenue-measurement=partnercentral partnercentral-selling=partnercentral
payment-cryptography-data=payment-cryptography personalize-events=personalize personalize-runtime=personalize
pinpoint=mobiletargeting pinpoint-email=ses pinpoint-sms-voice=sms-voice pinpoint-sms-voice-v2=sms-voice
pricing-plan-manager=pricingplanmanager qconnect=wisdom rds-data=rds redshift-data=redshift
resiliencehubv2=resiliencehub resource-explorer=resource-explorer-2 resourcegroupstaggingapi=resource-groups
route53-recovery-cluster=route53-recovery-control route53-recovery-control-config=route53-recovery-control
s3control=s3 s3outposts=s3-outposts sagemaker-a2i-runtime=sagemaker sagemaker-edge=sagemaker
sagemaker-featurestore-runtime=sagemaker sagemaker-gateway-runtime=sagemaker
sagemaker-inference-router-runtime=sagemaker sagemaker-metrics=sagemaker sagemaker-mlflow=sagemaker
sagemaker-runtime=sagemaker sagemakerjobruntime=sagemaker sagemakertrainingsessionruntime=sagemaker
service-quotas=servicequotas servicecatalog-appregistry=servicecatalog sesv2=ses sfn=states signer-data=signer
simpledbv2=sdb socialmessaging=social-messaging sso-admin=sso sso-oauth=sso sso-oidc=sso stepfunctions=states
supplychain=scn support-app=supportapp taxsettings=tax timestream-query=timestream timestream-write=timestream
verified-access=ec2 voice-id=voiceid vpc=ec2 vpc-lattice-svcs=vpc-lattice vpce=ec2
workspaces-thin-client=thinclient
"""


def kinds_by_service() -> dict[str, list[str]]:
    entries = (line.partition(":") for line in _KINDS.replace("\n  ", " ").strip().splitlines())
    kinds = {service: names.split() for service, _, names in entries}
    return {service: [] for service in _WITHOUT_KINDS.split()} | kinds


def services_by_other_name() -> dict[str, str]:
    return dict(pair.split("=") for pair in _OTHER_NAMES.split())
