import re

from playwright.sync_api import expect

from rulekeep import Session
from rulekeep.adapters._page.standalone import standalone
from rulekeep.adapters._page.timeline import timeline_of
from tests.adapters.browser.conftest import serving
from tests.adapters.browser.story import MAIL

MARKUP = '<img src=x onerror="alert(1)"></script><b>bold</b>'


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def verdict_on_push(session, branch="main"):
    return session.explain("Bash", {"command": f"git push origin {branch}"}).verdict


def attempt(page, kind, text):
    page.get_by_label("What to try").select_option(kind)
    if kind == "tool":
        page.get_by_label("Tool", exact=True).fill("send_email")
    page.get_by_label("Text to try").fill(text)
    press(page, "Try")
    return page.locator("#trial")


def test_timeline_draws_each_rule_from_its_turn_to_its_end(page):
    def edges(selector):
        box = page.locator(selector).bounding_box()
        return box["x"], box["x"] + box["width"]

    lifted_from, lifted_to = edges(".row.revoked .bar")
    assert edges(".tick:text-is('2')")[0] < lifted_from < edges(".tick:text-is('3')")[0]
    assert edges(".tick:text-is('6')")[0] < lifted_to < edges(".tick:text-is('7')")[0]
    for kind, count in {"compaction": 2, "denied": 3, "held": 2, "grant": 1}.items():
        expect(page.locator(f".chart .mark.{kind}")).to_have_count(count)


def test_rule_is_suspended_resumed_revoked_and_brought_back(page, story):
    expect(page.locator("[data-rule=r1]")).to_contain_text('deny git.push branch "main"')
    for button, said, verdict in [
        ("Suspend r1", "Suspended r1.", "allow"),
        ("Resume r1", "Resumed r1.", "deny"),
        ("Revoke r1", "Revoked r1.", "allow"),
        ("Undo the last change", "Don't push to main.", "deny"),
    ]:
        press(page, button)
        expect(page.get_by_role("status")).to_contain_text(said)
        assert verdict_on_push(story) == verdict


def test_kept_rule_binds_the_next_session(page, project):
    press(page, "Keep r1")
    expect(page.get_by_role("status")).to_contain_text("Kept for this project")
    assert verdict_on_push(Session("tomorrow", cwd=project)) == "deny"


def test_edit_shows_a_mistake_and_takes_its_correction(page, story):
    press(page, "Edit r1")
    field = page.get_by_label("Policy of r1")
    field.fill('deny git.psh branch "release"')
    field.press("Enter")
    expect(page.locator("[data-rule=r1] .fault")).to_contain_text('did you mean "git.push"')
    field.fill('deny git.push branch "release"')
    field.press("Enter")
    expect(page.locator("[data-rule=r1] code")).to_have_text('deny git.push branch "release"')
    assert (verdict_on_push(story), verdict_on_push(story, "release")) == ("allow", "deny")


def test_approved_call_runs_once(page, story):
    expect(page.locator(".waiting dd")).to_have_text(list(MAIL.values()))
    press(page, "Approve a5")
    expect(page.locator(".waiting")).to_have_count(0)
    assert [story.check("send_email", MAIL).verdict for _ in range(2)] == ["allow", "ask"]


def test_inbox_shows_another_sessions_call_whole_as_it_happens(page, project):
    page.get_by_role("link", name="Inbox").click()
    other = Session("support-42", cwd=project)
    other.add("ask message.send")
    mail = {"to": "ann@example.com", "body": "A long letter. " * 4000 + "The end."}
    other.check("send_email", mail)
    card = page.locator(".waiting", has_text="support-42")
    expect(card).to_contain_text("The end.")
    card.get_by_role("button", name="Reject").click()
    expect(card).to_have_count(0)
    assert other.check("send_email", mail).verdict == "deny"


def test_trying_changes_nothing(page, story):
    before = story.history(), story.stopped()
    expect(attempt(page, "sentence", "Never use sudo.")).to_contain_text('deny run "sudo"')
    expect(attempt(page, "command", "git push origin main")).to_contain_text("r1: deny git.push")
    expect(attempt(page, "tool", '{"to": "ann@example.com"}').locator(".verdict")).to_have_text("ask")
    expect(attempt(page, "tool", "{to")).to_contain_text("The arguments are not JSON")
    assert (story.history(), story.stopped()) == before


def test_keyboard_reaches_the_inbox_the_timeline_and_the_rules(page, story):
    def tab_to(label):
        for _ in range(60):
            page.keyboard.press("Tab")
            if (page.locator(":focus").get_attribute("aria-label") or "").startswith(label):
                return
        raise AssertionError(f"the tab key never reaches {label}")

    tab_to("Reject a5")
    page.keyboard.press("Enter")
    expect(page.locator(".waiting")).to_have_count(0)
    tab_to("Turn 1")
    page.keyboard.press("End")
    expect(page.locator(".caption")).to_contain_text("Held, then rejected: send_email")
    tab_to("Suspend r1")
    page.keyboard.press("Space")
    expect(page.get_by_role("button", name="Resume r1")).to_be_focused()
    assert verdict_on_push(story) == "allow"


def test_colours_follow_the_system(page):
    def brightness(style):
        return sum(map(int, re.findall(r"\d+", page.evaluate(f"getComputedStyle(document.body).{style}"))))

    assert brightness("backgroundColor") > 600 > 150 > brightness("color")
    page.emulate_media(color_scheme="dark")
    assert brightness("color") > 600 > 150 > brightness("backgroundColor")


def test_words_names_and_arguments_stay_text(page, project):
    session = Session(MARKUP, cwd=project, owner=MARKUP)
    session.add(f"ask message.send because '{MARKUP}'")
    session.check("send_email", {MARKUP: MARKUP, "to": "ann@\u202emoc.elpmaxe"}, agent=MARKUP)
    page.get_by_label("Find a session").fill("onerror")
    expect(page.locator("#sessions a")).to_have_count(1)
    page.locator("#sessions a").click()
    expect(page.locator("h1")).to_have_text(MARKUP)
    expect(page.locator(".words")).to_have_text(MARKUP)
    expect(page.locator(".waiting dd")).to_have_text([MARKUP, "ann@‹U+202E›moc.elpmaxe"])
    expect(page.locator("main img")).to_have_count(0)


def test_erased_session_stays_erased(page, story):
    story.forget()
    expect(page.locator("#problem")).to_contain_text('There is no session "billing-fix"')
    expect(page.locator("#sessions")).to_have_text("No sessions.")


def test_page_without_a_store_is_empty_and_says_when_the_server_has_gone(tab, project, store):
    with serving() as next_link:
        tab.goto(next_link())
        expect(tab.locator("#inbox")).to_contain_text("No call is waiting")
    expect(tab.locator("#problem")).to_contain_text("Start `rulekeep ui` again")
    assert not store.exists()


def test_reload_keeps_the_page_but_another_browser_needs_a_new_link(browser, tab, next_link):
    link = next_link()
    tab.goto(link)
    expect(tab.locator("[data-rule=r1]")).to_be_visible()
    tab.reload()
    expect(tab.locator("[data-rule=r1]")).to_be_visible()
    with browser.new_page() as other:
        other.goto(link)
        expect(other.locator("#problem")).to_contain_text("Open the link")
        other.goto(next_link())
        expect(other.locator("[data-rule=r1]")).to_be_visible()


def test_single_file_draws_the_same_timeline(tab, story, tmp_path):
    story.add(f"ask payment because '{MARKUP}'")
    (file := tmp_path / "audit.html").write_text(standalone([timeline_of(story)]), encoding="utf-8")
    tab.goto(file.as_uri())
    expect(tab.locator(".chart .mark.denied")).to_have_count(3)
    expect(tab.locator(".row .label bdi").last).to_have_text(MARKUP)
    expect(tab.locator("img")).to_have_count(0)
