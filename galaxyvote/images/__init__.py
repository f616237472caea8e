"""One galaxy, from bytes to pixels."""

import cv2

cv2.setNumThreads(1)  # pictures are spread over the cores; OpenCV's own threads would only compete
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
