"""Making an auditor of your own: a data set from a domain's runs, and AgentForesight's two training stages."""
