"""Clinical notes to a de-identified warehouse of coded problem lists and FHIR Conditions."""
