"""What CI jobs run beside Pulumi's engine: the stateless preview, changed stacks, approvals, notes and logins."""
