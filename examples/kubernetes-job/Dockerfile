ARG BASE=hashicorp/terraform:1.5.7
FROM ${BASE}
COPY sources.pyz /opt/sources.pyz
