"""What operators write on GitHub: who may command, what they meant, and doing it once."""
