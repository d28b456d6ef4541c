"""Sends each target the difference between the current problems and its ledger, as FHIR R4 Conditions."""
