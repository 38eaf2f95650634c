// name: list
MATCH (n:Page)
RETURN n.id AS id, n.title AS title, left(n.text, 200) AS excerpt, n.time AS time, n.dominant AS dominant,
       n.polarity AS polarity, n.intensity AS intensity, n.anger AS anger, n.disgust AS disgust,
       n.fear AS fear, n.joy AS joy, n.sadness AS sadness, n.surprise AS surprise
