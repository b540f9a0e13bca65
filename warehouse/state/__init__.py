"""What a session remembers between statements, in parts that can be handed out one by one."""
