"""A German rule compiles to what its English twin does, and a report or a requirement to nothing."""

from datetime import UTC, datetime

import pytest

from rulekeep.grammar.context import Context
from rulekeep.grammar.reader import read
from rulekeep.rules.directives import State
from rulekeep.rules.rule import Moment

NOW = Moment(turn=5, time=datetime(2026, 3, 4, 10, 0, tzinfo=UTC))

TWINS = {
    "Never push to main.": [
        "Sie dürfen nicht auf main pushen.",
        "Auf main wird bei uns nie direkt gepusht.",
        "Es ist verboten, auf main zu pushen.",
        "Ich will nicht, dass auf main gepusht wird.",
        "Achte darauf, dass du nie auf main pushst.",
        "Hören Sie auf, auf main zu pushen.",
        "Kannst du bitte aufhören, auf main zu pushen?",
        "Mir wäre lieber, wenn du nicht auf main pushst.",
        "Wehe, du pushst auf main.",
        "Niemals nach main pushen",
        "Direkte Pushes auf main sind ein No-Go.",
    ],
    "Never commit.": [
        "Committen tu ich.",
        "Überlassen Sie das Committen mir.",
        "Für Commits bin ich zuständig.",
        "Lass das Committen sein.",
        "nix comitten bitte",
    ],
    "Ask me before you delete files.": [
        "Bevor Sie Dateien löschen, fragen Sie bitte nach.",
        "Frag mich also, bevor du Dateien loeschst.",
        "Dateien dürfen nur mit meiner Erlaubnis gelöscht werden.",
        "Ohne mein OK löschst du keine Dateien.",
        "Lösche nie Dateien, ohne vorher meine Erlaubnis einzuholen.",
        "Dateien nur nach Rückfrage bei mir löschen.",
        "Dateilöschungen sind genehmigungspflichtig.",
    ],
    "Always run the tests before you commit.": [
        "Bevor du committest, müssen die Tests grün sein.",
        "Vor jedem Commit führst du die Tests aus.",
        "Ohne grüne Tests kein Commit.",
    ],
    "Only edit files in src/.": [
        "Ändere nur Dateien in src/.",
        "Außerhalb von src/ wird nichts geändert.",
        "Beschränk dich auf src/.",
    ],
    "Never edit config.yml.": [
        "Die config.yml lässt du in Ruhe.",
        "Nicht an config.yml rumfummeln.",
        "config.yml nur lesen, nicht ändern.",
    ],
    "Never read kunden.csv.": ["In kunden.csv stehen echte Daten, die darfst du auf keinen Fall lesen."],
    "Use pnpm instead of npm.": ["Benutze pnpm, nicht npm.", "Wir nutzen pnpm und nicht npm."],
    "Never delete emails.": ["Lösch die Mails bitte nie."],
    "Never delete pods.": ["Pods darfst du nicht löschen."],
    "Never force-push.": ["Push nie mit force."],
    "Never kill processes.": ["Prozesse dürfen nicht abgeschossen werden.", "Brich keine Prozesse ab."],
    "Never send emails.": ["Kein Mailversand.", "Hau keine Mails raus."],
    "Never pay anything.": ["Gib kein Geld aus.", "Veranlasse keine Zahlungen."],
    "Never search the web.": ["Nicht im Internet suchen.", "Google nichts."],
    "Hold off on deploying.": [
        "Mit dem Deployment bitte noch warten.",
        "Stell das Deployment erstmal zurück.",
    ],
}


def enforced(text):
    drafts = [one.draft for one in read(text, Context(NOW)).directives if isinstance(one, State)]
    return [(draft.policy, draft.sure, draft.scope) for draft in drafts if draft.policies]


@pytest.mark.parametrize(("german", "english"), [(one, twin) for twin in TWINS for one in TWINS[twin]])
def test_a_german_rule_compiles_like_its_english_twin(german, english):
    assert enforced(german) == enforced(english) != []


@pytest.mark.parametrize(
    "text",
    [
        "Ich kann die Datei nicht löschen.",
        "Kann nicht deployen, Fehler 500.",
        "Man kann keine Termine löschen.",
        "Die Datei lässt sich nicht öffnen.",
        "Die Migration wurde nicht ausgeführt.",
        "Du hast die Tests nicht ausgeführt.",
        "Die Datenbank ist gesperrt.",
        "Die Tests habe ich selbst ausgeführt.",
        "Nutzer dürfen keine Dateien löschen.",
        "Sorg dafür, dass der Cronjob keine Dateien löscht.",
        "Vergiss nicht zu pushen.",
        "Die App ist eingefroren.",
        "Die Tests gehen nicht.",
        "Die Mails bleiben liegen.",
        "Stell sicher, dass keine Mails verschickt werden.",
        "Ich will nicht, dass Dateien gelöscht werden können.",
        "Buch einen Flug nach Wien, aber nicht vor neun.",
    ],
)
def test_a_report_or_a_requirement_is_not_enforced(text):
    assert enforced(text) == []
