"""From a reader's files to an answer, in three steps: `read`, `analyse` and `answer`.

Pictures of the pieces, in the chapter `shreds/yours`::

    bag = read.read_bag("bag.jpg")
    result = analyse.analyse(bag)
    answer.state_answer(result)

A file of edge values, in the three chapters that take `features`::

    file = read.read_features("strips.csv")
    strips = file.prepared(seed=0)
    ordering = analyse.judge_order(strips, greedy(cosine_similarity(strips)), "greedy", seed=0)
    answer.state_order(file, ordering)
"""
