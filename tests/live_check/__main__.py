import os
import signal
import sys

from crewline.app.terminal import inert
from crewline.runner.errors import UserError

from .trial import main

signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up
try:
    main(os.environ)
except UserError as error:
    sys.exit(inert(f"\n{error}"))
except KeyboardInterrupt:
    sys.exit("\nInterrupted.")
