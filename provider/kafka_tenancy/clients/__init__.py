"""Settings for applications and Connect workers, in the formats that they read, and the means to deliver them."""
