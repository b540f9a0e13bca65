"""What a user declares in Python: functions, their SQL types, and how their code is loaded."""
