"""What a `Session` is made of: logins, raw requests, reads that show every write, and why a connection failed."""
