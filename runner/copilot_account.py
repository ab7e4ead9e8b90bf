"""The hosts and tokens of Copilot's maker, GitHub, which the rest of the runner does not name.

They are apart from `clis/copilot.py` because masking and other CLIs need them too.
"""

PROVIDER = "github-copilot"
"""What OpenCode and Pi call a Copilot account."""
MODEL_HOSTS = "*.githubcopilot.com api.github.com"
PUBLIC_FILES_HOST = "raw.githubusercontent.com"

TOKENS = r"""
    gh[pousr]\\?_(?=[\w.-]{20})[\w-]++(?>(?:\.[\w-]++)*)  # installation tokens can hold a JWT
    | github\\?_pat\\?_\w{20,}+
"""
"""A verbose pattern for every kind that it issues, also with Markdown's escapes."""
