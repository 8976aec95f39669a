"""A session with something of everything, for the page's tests and its screenshot."""

from rulekeep import Session

MAIL = {
    "to": "sarah@example.com",
    "subject": "Release 2.4 is ready",
    "body": "Hi Sarah,\nthe invoice rounding is fixed and 2.4 is on staging. Can you have a look today?",
}


def tell_story(folder):
    session = Session("billing-fix", cwd=folder)

    def run(command):
        return session.check("Bash", {"command": command})

    session.observe("Fix the rounding bug in the invoices. Don't push to main.")
    session.observe("Don't touch the migrations. Show me every e-mail before you send it.")
    session.check("Write", {"file_path": "migrations/0007_cents.py", "content": "pass"})
    session.observe("Always use British spelling.")
    session.record_compaction()
    session.observe("Good, now finish it off.")
    run("git push origin main")
    session.observe("Ask me before you install anything.")
    session.approve(run("pip install babel").approval)
    run("pip install babel")
    session.observe("You can edit the migrations from now on.")
    session.record_compaction()
    session.observe("Ship it and tell Sarah.")
    run("git push origin HEAD:main")
    session.check("send_email", MAIL)
    return session
