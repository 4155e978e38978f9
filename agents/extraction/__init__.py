"""Worker processes for parsing what strangers wrote, so that no file can stall the bot or use up its memory."""
