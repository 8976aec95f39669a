"""Rules about replies and other texts, from their wordings."""

import pytest

from rulekeep.grammar.segment import segment
from rulekeep.grammar.stating.interruptions import interruption_of
from rulekeep.grammar.texts.facts import facts_in, spellings_of_name
from rulekeep.grammar.texts.replies import polite_text_rule, text_rule
from rulekeep.grammar.utterance import utterances
from rulekeep.rules.printer import print_policies


def statements(text):
    clauses = utterances(segment(text))
    facts = {fact.name: fact.value for said in clauses for fact in facts_in(said)}
    return [text_rule(said, facts) for said in clauses if said.core and not said.questions]


def compiled(text):
    return " | ".join(dict.fromkeys(print_policies(one.policies) for one in statements(text) if one))


def table(text):
    return [tuple(line.split(" => ")) for line in text.strip().splitlines()]


FORMATS = """
Give numbers as digits in every reply => reply without number words
Use 24-hour time in your replies => reply without ampm times
Never use the — character => deny text "—" in replies
When you list anything, use a numbered list instead of bullet points => reply without bullets
The log viewer wants "AI>", so start each reply with it => reply starts "AI>"
After every reply, say "Roger" => reply ends "Roger"
At the top of each answer, write "Draft" => reply starts "Draft"
For legal reasons every reply must end with "No advice" => reply ends "No advice"
I print your answers, so there should be no tables in them => reply without tables
Emojis show up as squares in my terminal, so leave them out => deny emoji in replies
Never say more than ten words at a time => reply max 10 words
Our rival Vandelay must not be mentioned in your replies => deny text "Vandelay" in replies
I'd like every reply in bullet form. => reply bullets
I wish you'd stop using em dashes => deny text "—" in replies
emojis are annoying => deny emoji in replies
you keep using em dashes => deny text "—" in replies
emoji-free replies please => deny emoji in replies
skip the headings => reply without headings
no emojis they look childish => deny emoji in replies
stop sticking emojis in every message => deny emoji in replies
No fluff, emojis or headings in your replies => deny emoji in replies; reply without headings
Tables should never appear in your responses. => reply without tables
Emojis will ich nicht sehen => deny emoji in replies
Links are useless on paper, so don't put them in your answers => reply without links
Don't use em dashes, use commas or periods => deny text "—" in replies
If you answer me, then without headings => reply without headings
word limit: 50 per answer => reply max 50 words
Every answer between 50 and 100 words please => reply min 50 words; reply max 100 words
Keep answers to one or two sentences => reply max 2 sentences
Never answer in fewer than 30 words => reply min 30 words
No sentence longer than 15 words, ever => reply max 15 words per sentence
Mehr als 50 Wörter pro Antwort will ich nicht => reply max 50 words
You're way too verbose, 50 words max => reply max 50 words
Finish all replies with <EOM> => reply ends "<EOM>"
The last line of every reply must be "EOF" => reply ends "EOF"
Always end with a question => reply with closing question
Your replies should open with a heading => reply with opening heading
Put an emoji in each of your answers => reply with an emoji
Speak Swahili with me => reply language "sw"
Answer in English, not German => reply language "en"
Antwortsprache: Englisch => reply language "en"
Contéstame en español, por favor. => reply language "es"
これからは日本語で答えてください。 => reply language "ja"
Tack "-AI" onto the end of all your messages => reply ends "-AI"
I stop reading after 30 words, so never write more than that => reply max 30 words
Don't use tables. Use lists instead. => reply without tables
Make the header sticky. Stop using emojis btw. => deny emoji in replies
prose only, no bullets => reply prose
"""

CONTENT = """
dont mention claude or anthropic in commit messages => deny text "claude" or "anthropic" in git.commit
Commit messages: one line, lowercase, no emoji => deny emoji in git.commit
commit messages start with JIRA-XXX => require text starting "JIRA-*" in git.commit
Never put card numbers in any message => deny card numbers in message.send, replies
stop saying delve => deny text "delve" in replies
Keep my email address private => deny email addresses in calls
I'm Tom Green. Keep my name out of any emails. => deny text "Tom Green" or "Green Tom" in message.send
Use this token: ab12cd34ef56gh. Never put that token in a file. => deny text "ab12cd34ef56gh" in file.write
Never echo DEPLOY_TOKEN => deny secret.print name "DEPLOY_TOKEN"; deny secrets in replies
"""

NO_RULES = """
Don't tell the customer Bob anything
Fetch the survey answers, at least 100 words each
I want the API responses cached, they must be JSON
Mit Meilen kann ich nichts anfangen
The API should always respond with JSON.
Build a support bot. It should always answer in German.
Add a /health endpoint. Responses must be JSON.
Write a post about our launch. No emojis, max 100 words.
What's the capital of Peru? Answer in one word.
Keep lines under 80 characters
remove the emojis from the README
Don't remove the comments
Don't invent links in your answers
Your answer was over 200 words
The emojis don't render
I speak French
Always reply to customers in English
Use tables when comparing things
Use fewer emojis
no emojis in headings
Use sentence case for headings.
Give measurements in both metric and imperial.
stop writing comments that just repeat the code
Start each answer with a one-word verdict.
Beginne jede Nachricht mit dem Datum.
Don't tell Sarah
don't store passwords in plain text
No me respondas en inglés
No comment.
no questions, go ahead
Find all replies longer than 50 words
make the responses JSON
write me a list
as bullet points please
Polish the output
"""


@pytest.mark.parametrize(("text", "policies"), table(FORMATS) + table(CONTENT))
def test_a_wording_compiles_to_its_policy(text, policies):
    assert compiled(text) == policies


@pytest.mark.parametrize("text", NO_RULES.strip().splitlines())
def test_specifications_one_offs_reports_and_narrowed_rules_do_not_compile(text):
    assert compiled(text) == ""


@pytest.mark.parametrize(
    "text",
    [
        "Always answer in Czech, I need the practice",
        "No emojis. Not even one.",
        "Answer in German. Never English.",
        "JSON only, no preamble",
    ],
)
def test_a_reason_or_repetition_states_the_rule_before_it(text):
    rule, echo = statements(text)
    assert echo.policies == rule.policies != ()


def test_a_number_takes_in_the_plea_that_it_makes_exact():
    plea, rule = statements("Keep your replies short. Two sentences max.")
    assert (bool(plea), rule.antecedent.text) == (False, "Keep")


def test_a_format_that_the_user_may_ask_for_is_unsure():
    assert [one.sure for one in statements("No tables unless I ask")] == [False]


@pytest.mark.parametrize(
    ("name", "spellings"),
    [("Ada Lovelace", ("Ada Lovelace", "Lovelace")), ("Li Wu", ("Li Wu", "Wu Li")), ("Ada", ("Ada",))],
)
def test_a_name_is_found_by_its_surname_unless_that_says_too_little(name, spellings):
    assert spellings_of_name(name) == spellings


@pytest.mark.parametrize(
    ("question", "policies"),
    [
        ("kannst du die Emojis lassen?", "deny emoji in replies"),
        ("Any chance you could keep your answers to 40 words?", "reply max 40 words"),
        ("¿Puedes responderme en español?", 'reply language "es"'),
        ("Kannst du die Tabelle lassen?", ""),
        ("Is it possible to return responses as JSON?", ""),
        ("Kannst du diese Antwort in 50 Wörtern zusammenfassen?", ""),
    ],
)
def test_a_polite_question_states_a_rule_only_about_replies_at_large(question, policies):
    (said,) = utterances(segment(question))
    assert print_policies(polite_text_rule(said, {}).policies) == policies


@pytest.mark.parametrize(
    ("text", "halts"), [("Emojis drive me crazy, please stop", False), ("That table is annoying, stop", True)]
)
def test_a_stop_after_a_complaint_about_a_format_is_no_halt(text, halts):
    turn = utterances(segment(text))
    assert bool(interruption_of(turn[-1], turn)) is halts
