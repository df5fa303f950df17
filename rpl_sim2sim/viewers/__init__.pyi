from .browser import Browser as Browser
from .course_picture import draw_course as draw_course
from .page import Page as Page
from .plots import draw_recording as draw_recording
from .video import Video as Video
from .window import Window as Window
