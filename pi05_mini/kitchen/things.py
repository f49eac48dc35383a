"""What there is in the kitchen. The picture is one unit wide; x runs to the right and y downward."""

COLOURS = ("red", "green", "blue", "yellow", "purple")
DISHES = ("mug", "plate", "sponge", "can")
WEB_ONLY = ("bottle", "apple")  # shown in pictures with no robot, and never handled in training
KINDS = DISHES + WEB_ONLY
HELD_OUT = (("yellow", "mug"), ("blue", "plate"), ("red", "sponge"), ("green", "can"))  # in no training data

PLACES = ("sink", "rack", "bin")  # side by side along the top
HOMES = {"mug": "sink", "plate": "rack", "sponge": "sink", "can": "bin", "bottle": "bin", "apple": "bin"}
PLACE_DEPTH = 0.25  # whatever is let go above this line is put away
THING_SIZE = 0.2  # the side of the square that holds one thing's picture

SEEN_COUNTERS = ("oak", "marble", "slate", "steel", "tiles", "walnut")
UNSEEN_COUNTERS = ("linen", "terrazzo", "gingham")
COUNTERS = SEEN_COUNTERS + UNSEEN_COUNTERS

SHOULDER = (0.5, 1.04)
LINK = 0.56  # upper arm and forearm are equally long

HZ = 50
CHUNK = 50
CAMERA = "top"
IMAGE_SIZE = 72
