"""The first pages of the bandit in four languages, as changes to study.yaml."""

import json

WORDS = {
    "hebrew": {
        "page": "בכל סבב יופיעו שני סמלים. בחרו באחד מהם במקש {left_key} או במקש {right_key}. לכל "
        "סמל סיכוי משלו לתת פרס, והסיכויים משתנים לאט עם הזמן.\n\nכל פרס מוסיף {reward_pay} "
        "לתשלום שלכם.",
        "legend": "אחרי הבחירה, הביטו בעיגול שבמרכז עד שייעלם. אז תופיע מסגרת סביב כל סמל.",
        "question": "מה פירוש המסגרת הזאת?",
        "labels": ("פרס", "אין פרס"),
        "go_on": "לחצו על {continue_key} כדי להמשיך.",
    },
    "arabic": {
        "page": "في كل محاولة سترى رمزين. اختر أحدهما بالمفتاح {left_key} أو بالمفتاح {right_key}. "
        "لكل رمز فرصة خاصة به لإعطاء مكافأة، وتتغير هذه الفرص ببطء مع الوقت.\n\nكل مكافأة تضيف "
        "{reward_pay} إلى أجرك.",
        "legend": "بعد الاختيار، انظر إلى الدائرة في الوسط حتى تختفي. ثم يظهر إطار حول كل رمز.",
        "question": "ماذا يعني هذا الإطار؟",
        "labels": ("مكافأة", "لا مكافأة"),
        "go_on": "اضغط على {continue_key} للمتابعة.",
    },
    "chinese": {
        "page": "每一轮你会看到两个符号。请用{left_key}键或{right_key}键选择其中一个。"
        "每个符号都有各自的获奖概率。这些概率会随时间缓慢变化。请尽量多赢得奖励。\n\n"
        "每个奖励会使你的报酬增加{reward_pay}。",
        "legend": "选择之后请注视中间的圆圈直到它消失。随后每个符号周围会出现一个方框。",
        "question": "请选择这个方框的含义。",
        "labels": ("有奖励", "无奖励"),
        "go_on": "按{continue_key}键继续。",
    },
    "german": {
        "page": "In jedem Durchgang sehen Sie zwei Symbole. Wählen Sie eines mit {left_key} oder "
        "{right_key}. Jedes Symbol hat seine eigene Gewinnwahrscheinlichkeit, die sich langsam "
        "ändert.\n\nJeder Gewinn erhöht Ihre Vergütung um {reward_pay}.",
        "legend": "Schauen Sie nach der Wahl auf den Kreis in der Mitte, bis er verschwindet.",
        "question": "Was bedeutet dieser Rahmen?",
        "labels": ("Gewinn", "Kein Gewinn"),
        "go_on": "Drücken Sie {continue_key}, um fortzufahren.",
    },
}


def translated(language):
    """Texts for `--set`."""
    words = WORDS[language]
    reward, no_reward = words["labels"]
    pages = [{"text": words["page"]}, {"text": words["legend"], "picture": "outcomes"}]
    question = {"text": words["question"], "picture": "reward_box", "answer": "left"}
    question |= {"left": reward, "right": no_reward, "explanation": reward}
    return (
        f"instructions.go_on={words['go_on']}",
        f"instructions.bandit.pages={json.dumps(pages, ensure_ascii=False)}",
        f"instructions.bandit.questions={json.dumps([question], ensure_ascii=False)}",
        f"instructions.bandit.reward_label={reward}",
        f"instructions.bandit.no_reward_label={no_reward}",
    )
