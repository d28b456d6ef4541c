"""What reviewers have corrected. It is kept in the vault, never rolls back, and wins over the models."""
