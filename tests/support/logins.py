"""Pages that only a signed-in reader gets."""

from tests.support.site import Reply

SECRET = "k9_Zq-7w.Ee4r"


def guarded(reply, refusal=None):
    """Gives `reply`, or what that function makes, to a request with the secret in any header."""

    def answer(seen):
        if SECRET not in str(seen.headers):
            return refusal or Reply("Who are you?", 401)
        return reply(seen) if callable(reply) else reply

    return answer


def sent_to(site):
    """All that a site has been sent, as one text."""
    return "".join(f"{seen.path} {seen.params} {seen.headers}" for seen in site.requests)
