"""The operator's page and a trial's report, which are one view of the same items."""
