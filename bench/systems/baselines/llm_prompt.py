"""What `llm` shows its model by default. The examples are model-written."""

INSTRUCTION = (
    "Reword each text, so that it means exactly the same in other words. Keep every detail."
)
PROMPT = "Original: {source}\nReworded:"
EXAMPLES = (
    (
        "What should I do to stop my phone from overheating?",
        "How can I keep my phone from getting too hot?",
    ),
    (
        "The council turned down the plan because it was too expensive.",
        "The plan cost too much, so the council rejected it.",
    ),
    (
        "Show me the orders that {customer} placed on {day}",
        "Let me see what {customer} ordered on {day}",
    ),
    (
        "And of course, once you start looking closely at a city, you notice that every street, even "
        "the smallest one, was shaped by somebody's decision.",
        "And naturally, when you begin to examine a city closely, you see that each street, even the "
        "tiniest one, was formed by someone's choice.",
    ),
    (
        "Why do so many students find chemistry hard?",
        "What makes chemistry difficult for so many students?",
    ),
    (
        "Lower the heating in {room} to {degrees}",
        "Could you turn the heating in {room} down to {degrees}?",
    ),
    (
        "I have two job offers. Which one should I take if I care most about free time?",
        "I've been offered two jobs. If free time matters most to me, which should I accept?",
    ),
    (
        "We didn't get to the farm until dark, and by then the workers had gone home, so there was "
        "nobody left who could show us around.",
        "We didn't reach the farm until nightfall, and by that time the workers had left for home, "
        "so no one remained to give us a tour.",
    ),
    (
        "Rent a van for {driver} at the airport.",
        "I need to hire a van at the airport for {driver}.",
    ),
    (
        "Is it safe to drink rainwater without boiling it?",
        "Can you safely drink rainwater that hasn't been boiled?",
    ),
)
