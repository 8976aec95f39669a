import pytest
from py3langid.langid import MODEL_FILE, LanguageIdentifier

from rulekeep.engine.replies import detector, reply_fault
from rulekeep.errors import UsageError
from rulekeep.rules.policies import ReplyLanguage

REPLIES = {
    "en": [
        "Sure, I can do that.",
        "Your order ships on Monday.",
        "Server restarted, cache flushed, logs rotated.",
        "Voilà! The branch is merged and nothing else is left to do.",
        'The sign says "Betreten der Baustelle ist für Unbefugte verboten", so stay out.',
        "- Cache cleared\n- Tests added\n- Docs updated",
        "All tests pass.",
        "Café Müller opens at nine in the morning.",
        "Here you go:\n```\nhola a todos mis amigos\n```",
    ],
    "de": [
        "Klar, das mache ich.",
        "Ich habe das Feature Flag im Staging Cluster deaktiviert.",
        "Der Code Review ist done, bitte mergen.",
        "Im Log steht:\n\n> The remote end hung up while reading the pack\n\nVersuch es noch einmal.",
        '{"status": "Die Datei wurde gespeichert", "next step for the user": "Bitte neu starten"}',
    ],
    "es": [
        "La capital de Francia es París.",
        "Hice el commit y el push a la rama main.",
        "Claro, puedo hacerlo.",
    ],
    "fr": ["C'est fait, tout marche.", "La commande part lundi.", "Merci pour votre patience."],
    "it": ["Ho fatto il merge del branch.", "Il tuo ordine parte lunedì."],
    "pt": ["Claro, posso fazer isso.", "Os testes passaram sem erros."],
    "nl": ["De tests zijn geslaagd.", "Je bestelling vertrekt maandag."],
    "ru": ["Тесты прошли успешно.", "Я обновил Docker image и перезапустил deployment."],
    "uk": ["Готово, тепер усе працює."],
    "ja": ["3件の設定を変更しました。", "Pull Requestをマージしました。"],
    "zh": ["测试全部通过，可以发布了。"],
    "ko": ["설정을 변경했습니다."],
}


@pytest.mark.parametrize(
    ("language", "text"), [(code, text) for code, texts in REPLIES.items() for text in texts]
)
def test_a_reply_passes_for_its_own_language_only(language, text):
    assert [code for code in REPLIES if not reply_fault(ReplyLanguage(language=code), text)] == [language]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "OK",
        "Done.",
        "42 %",
        "`make all the things`",
        "Docker, Kubernetes, Terraform",
        "Ada Lovelace, London",
    ],
)
def test_a_reply_too_short_to_tell_passes(text):
    assert reply_fault(ReplyLanguage(language="de"), text) is None


def test_the_fault_names_both_languages():
    fault = reply_fault(ReplyLanguage(language="fr"), "Das ist jetzt alles erledigt.")
    assert fault == 'it is mostly in the language "de"; write it in "fr"'


def test_near_relatives_stand_for_each_other():
    assert reply_fault(ReplyLanguage(language="nb"), "Jeg har rettet feilen, og nå virker alt.") is None


def test_a_language_that_cannot_be_told_is_reported():
    with pytest.raises(UsageError, match='language "qq" cannot be checked'):
        reply_fault(ReplyLanguage(language="qq"), "This is long enough to tell.")


@pytest.mark.parametrize(("text", "passes"), [("Yes, done.", False), ("Ja, erledigt.", True), ("OK", True)])
def test_a_stock_answer_belongs_to_its_language(text, passes):
    assert (reply_fault(ReplyLanguage(language="de"), text) is None) == passes


def test_detector_with_its_tables_on_disk_scores_as_the_library_does():
    ours, whole = detector.load(), LanguageIdentifier.from_model_file(MODEL_FILE)
    assert not isinstance(ours.nb_ptc, type(whole.nb_ptc)), "the library's file has a new layout"
    for text in ("The tests pass now.", "Größe zählt nicht", "今日は晴れです", "Всё готово", "", "42"):
        assert ours.rank(text) == whole.rank(text)
