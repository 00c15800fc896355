"""What CI jobs run: the stateless preview, the updates of changed stacks, approvals, notes and logins."""
