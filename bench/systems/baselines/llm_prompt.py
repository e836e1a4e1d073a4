"""What `llm` shows its model by default. The examples are model-written.

Most rebuild the sentence and keep its hedges, since a new structure is safer than a new word.
Published rows match by their settings, so a change to the examples must raise `LLM.revision`.
"""

INSTRUCTION = (
    "Reword each text, so that it means exactly the same in other words. Keep every detail."
)
PROMPT = "Original: {source}\nReworded:"
EXAMPLES = (
    # Questions.
    (
        "Why do so many students still find chemistry hard?",
        "What makes chemistry difficult for so many students even now?",
    ),
    (
        "Is it usually safe to drink rainwater without boiling it?",
        "Can rainwater that hasn't been boiled normally be drunk safely?",
    ),
    ("When does my {plan} contract run out?", "What is the end date of my {plan} contract?"),
    (
        "Which of my two job offers should I take if I care most about free time?",
        "If free time matters most to me, which of the two jobs I've been offered should I accept?",
    ),
    (
        "Did Lena ever get parcel #88 back from the courier?",
        "Was parcel #88 ever returned to Lena by the courier?",
    ),
    (
        "How much does a used piano cost, and can I rent one for about 3 months first?",
        "What is the price of a used piano, and is it possible to first rent one for around 3 "
        "months?",
    ),
    # Statements.
    (
        "The council turned down the plan again because it was far too expensive.",
        "Since the plan cost far too much, it was rejected by the council once more.",
    ),
    ("My {device} won't turn on.", "I can't get my {device} to switch on."),
    (
        "We didn't get to the farm until dark, and by then almost all the workers had gone home.",
        "It was dark before we reached the farm, by which time nearly all of the workers had left "
        "for home.",
    ),
    (
        "Sales rose by 12% last year, mainly thanks to strong demand in the north.",
        "Last year, strong demand in the north was the main reason for a 12% rise in sales.",
    ),
    (
        "The doctor said the drug should ease the pain, although it may not cure the disease.",
        "According to the doctor, the disease might not be cured by the drug, but the pain ought "
        "to be relieved.",
    ),
    (
        "Rinse the lentils well before you cook them.",
        "Before cooking the lentils, give them a good rinse.",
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
    ("Give me a call when the parcel arrives", "Once the parcel gets here, can you phone me?"),
    ("Pay £15 to the window cleaner", "I need to make a payment of £15 to the window cleaner"),
)
