"""What has been typed reaches the server before a button that is pressed next."""

from __future__ import annotations

from pathlib import Path

from panel.custom import JSComponent


class TypingFirst(JSComponent):
    """Put one in the page. It takes no room, and serves every field and button of panel-material-ui."""

    _esm = Path(__file__).with_suffix(".js")
