"""Every prompt and role text, as SKILL.md folders."""
