"""What `llm` shows its model by default. The examples are model-written.

Published rows match by their settings, so a change to the examples must raise `LLM.revision`.
"""

INSTRUCTION = (
    "Reword each text, so that it means exactly the same in other words. Keep every detail."
)
PROMPT = "Original: {source}\nReworded:"
EXAMPLES = (
    # Questions.
    (
        "What should I do to stop my phone from overheating?",
        "How can I keep my phone from getting too hot?",
    ),
    (
        "Why do so many students find chemistry hard?",
        "What makes chemistry difficult for so many students?",
    ),
    (
        "I have two job offers. Which one should I take if I care most about free time?",
        "I've been offered two jobs. If free time matters most to me, which should I accept?",
    ),
    (
        "Is it safe to drink rainwater without boiling it?",
        "Can you safely drink rainwater that hasn't been boiled?",
    ),
    ("When does my {plan} contract run out?", "What is the end date of my {plan} contract?"),
    (
        "What are some good ways to learn Kotlin in 3 months as a beginner?",
        "How can a beginner pick up Kotlin within 3 months?",
    ),
    ("Has parcel #88 been sent yet?", "Can you tell me whether parcel #88 has been shipped?"),
    (
        "How much does a used piano cost, and where can I buy one?",
        "What is the price of a second-hand piano, and where can I get one?",
    ),
    # Statements.
    (
        "The council turned down the plan because it was too expensive.",
        "The plan cost too much, so the council rejected it.",
    ),
    (
        "And of course, once you start looking closely at a city, you notice that every street,"
        " even the smallest one, was shaped by somebody's decision.",
        "And naturally, when you begin to examine a city closely, you see that each street, "
        "even the tiniest one, was formed by someone's choice.",
    ),
    ("My {device} won't turn on.", "I can't get my {device} to start."),
    (
        "We didn't get to the farm until dark, and by then the workers had gone home, so there "
        "was nobody left who could show us around.",
        "We didn't reach the farm until nightfall, and by that time the workers had left for "
        "home, so no one remained to give us a tour.",
    ),
    (
        "Sales rose by 12% last year, mainly thanks to strong demand in the north.",
        "Last year, sales went up by 12%, largely because demand in the north was high.",
    ),
    (
        "So this is the question that I've been trying to answer for most of my life.",
        "So this is the question I have spent most of my life attempting to answer.",
    ),
    (
        "Although the drug eases the pain, it does not cure the disease.",
        "The drug relieves the pain, but it is not a cure for the disease.",
    ),
    (
        "Rinse the lentils well before you cook them.",
        "Before cooking the lentils, wash them thoroughly.",
    ),
    # Requests.
    ("Show me the orders that Nina placed in June", "I'd like to see what Nina ordered in June"),
    (
        "Lower the heating in the study to 19 degrees",
        "Could you turn the study's heating down to 19 degrees?",
    ),
    ("Rent a van for Omar at the airport.", "Please hire Omar a van at the airport."),
    ("Tell me when the {shop} opens", "Can you let me know the opening time of the {shop}?"),
    (
        "I want to return the boots that I bought on Sunday",
        "Help me send back the boots I purchased on Sunday",
    ),
    ("Put on some jazz from the sixties", "I want to hear some sixties jazz"),
    ("Cancel my lesson with Mr Hale on Tuesday", "Please call off my Tuesday lesson with Mr Hale"),
    ("Give me a call when the parcel arrives", "Can you phone me once the parcel gets here?"),
    ("Pay £15 to the window cleaner", "I need to make a payment of £15 to the window cleaner"),
    ("Start a timer for ten minutes", "I need a ten-minute countdown"),
)
