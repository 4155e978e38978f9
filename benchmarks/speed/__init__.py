"""Speed, memory and prompt size, beside two other bots and a bare one."""
