"""The built-in souls. Data only: this file lets the runtime find the folder."""
