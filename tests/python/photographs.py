import numpy as np
from paths import outside
from PIL import Image

PHOTOGRAPHS = ["astronaut.png", "beagle.jpg", "chelsea-cat.png"]


def read_picture(name, mode="RGB"):
    with Image.open(outside(name)) as image:
        return np.asarray(image.convert(mode))
