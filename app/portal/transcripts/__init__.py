"""Conversations, and the tasks that they are about."""

from quart import Blueprint

from crewline.app.portal.navigation import Link
from crewline.app.portal.transcripts import conversations, tasks

routes = Blueprint("transcripts", __name__)
routes.register_blueprint(conversations.routes)
routes.register_blueprint(tasks.routes)

SECTIONS = [Link("Tasks", "transcripts.tasks.listed", 10)]
TABS = [
    Link("Tasks", "transcripts.tasks.of_group", 20),
    Link("Transcripts", "transcripts.talk.of_group", 21),
]
AGENT_LINKS = [Link("Transcript", "transcripts.talk.of_group", 20)]
TASK_LINKS = [Link("Task", "transcripts.tasks.show", 0)]
