"""URLs in settings. They may hold a password, which no message may show."""

import re

_HIDDEN = "***"
_PLAIN = re.compile(r"(?P<user>[^?#]*@)?(?P<place>(\[[\w:.]+\]|[\w.-]*)(:\d{1,5})?(/[^@?#]*)?)(?P<query>\?[^@]*)?")


def is_a_url(text: str) -> bool:
    return "://" in text


def without_secrets(url: str) -> str:
    """Hides the user, the password and the query. Of a malformed URL it hides all but the scheme."""
    scheme = found[0] if (found := re.match(r"""[\s"']*[\w+./-]*://""", url)) else ""
    if not (scheme and (parts := _PLAIN.fullmatch(url.removeprefix(scheme)))):
        return scheme + _HIDDEN
    return f"{scheme}{f'{_HIDDEN}@' * bool(parts['user'])}{parts['place']}{f'?{_HIDDEN}' * bool(parts['query'])}"


def scrubbed(text: str, secrets: list[str]) -> str:
    """For another library's message, which may quote a URL, or a server's reply that quotes the password."""
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        text = text.replace(secret, _HIDDEN)
    return re.sub(r"""\w+://[^\s"]+""", lambda found: without_secrets(found[0]), text)
