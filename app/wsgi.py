"""For any WSGI server, as in `gunicorn whyrank.wsgi:app`. Always public."""

from .web.factory import create_app

app = application = create_app()
