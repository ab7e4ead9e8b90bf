from random import Random

from crewline.bot.publish.defusing import defuse
from crewline.bot.publish.splitting import MAX_PARTS, split
from tests.bot.publish.rendering import effects, hostile, render


def test_a_fence_goes_on_in_the_next_part():
    code = [f"@line{number} = 'é'" for number in range(100)]
    parts = split("@ada\n\n```py\n" + "\n".join(code) + "\n```\n\nDone.", 600)
    assert [effects(part) for part in parts] == [["@ada"], [], []]
    assert all('<pre><code class="language-py">' in render(part) for part in parts)
    assert [line for part in parts for line in part.split("\n") if " = " in line] == code


def test_a_table_keeps_its_head():
    parts = split("| a | b |\n|---|---|\n" + "| 1 | 2 |\n" * 100, 500)
    assert [render(part).count("<th>") for part in parts] == [2, 2, 2]
    assert sum(render(part).count("<td>1</td>") for part in parts) == 100


def test_characters_stay_whole_and_the_cap_is_stated():
    assert sum(part.count("🚀") for part in split("🚀" * 500, 501)) == 500
    parts = split("🚀" * 5000, 501)
    assert len(parts) == MAX_PARTS
    assert "The rest is left out" in parts[-1]


def test_each_part_fits_and_is_as_inert_as_the_whole():
    random = Random(2)
    for _ in range(300):
        text = defuse(hostile(random, 150))
        for part in split(text, 200):
            assert len(part.encode()) < 200 + 200, text
            assert effects(f"{part}\n\n<!-- marker -->") == ["comment"], text
