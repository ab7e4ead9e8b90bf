"""Files on the web: a repository's, and the images that people attach to comments."""

import mimetypes
import re
import secrets
import subprocess
import uuid
from html import escape

from . import markup
from .git import ENVIRONMENT
from .pages import repository
from .routing import web
from .wire import Response, found

PAGE = (
    '<!doctype html><meta name="viewport" content="width=device-width">'
    "<style>body {{ font: 15px/1.5 system-ui; margin: 16px }} img {{ max-width: 100% }}</style>{}"
)


def upload(hub, answer):
    """As dropping an image on the comment box does. Returns the address that lands in the text."""
    id = str(uuid.uuid4())
    response = answer if isinstance(answer, Response) else Response(200, answer)
    hub.attachments[id] = (secrets.token_hex(8), response)
    return f"{hub.url}/user-attachments/assets/{id}"


def body_html(hub, body):
    """Only the images, with a signed address for each that was uploaded."""

    def source(url):
        if (id := url.rpartition("/")[2]) in hub.attachments:
            return f"{hub.url}/private-user-images/1-{id}.png?v=4&jwt={hub.attachments[id][0]}"
        return url

    urls = re.findall(r'(?:!\[[^]]*\]\(|<img [^>]*src=")([^)"\s]+)', body)
    return "".join(f'<img alt="" src="{escape(source(url))}">' for url in urls)


@web("GET", r"/private-user-images/1-(?P<asset>[\w-]+)\.png")
def signed_image(call, asset):
    if "authorization" in call.request.headers:
        call.hub.problems.append("A credential was sent with the request for an image.")
    signature, response = found(call.hub.attachments.get(asset))
    return found(response if call.request.query.get("jwt") == signature else None)


@web("GET", "/{owner}/{name}/blob/(?P<sha>[0-9a-f]+)/(?P<path>.+)")
def show_file(call, owner, name, sha, path):
    git, folder = ["git", "cat-file", "blob", f"{sha}:{path}"], repository(call, owner, name).git
    shown = subprocess.run(git, cwd=folder.folder, env=ENVIRONMENT, capture_output=True)
    content = found(None if shown.returncode else shown.stdout)
    kind = mimetypes.guess_type(path)[0] or ""
    if path.endswith(".md") and "raw" not in call.request.query:
        page = PAGE.format(markup.render(content.decode(errors="replace")))
        return Response(200, page.encode(), {"Content-Type": "text/html; charset=utf-8"})
    kind = kind if kind.startswith("image/") else "text/plain; charset=utf-8"
    return Response(200, content, {"Content-Type": kind, "Content-Security-Policy": "sandbox"})
