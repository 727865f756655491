"""Runs a pipeline of OpenCV's filters through OpenCL."""

import cv2

FRAMES = 30


def main() -> None:
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV has no OpenCL device")
    picture = cv2.UMat(1080, 1920, cv2.CV_8UC3, (30, 90, 200))
    for _ in range(FRAMES):
        grey = cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY)
        edges = cv2.Sobel(cv2.GaussianBlur(grey, (5, 5), 1.5), cv2.CV_32F, 1, 0)
        cv2.resize(edges, (640, 360)).get()


if __name__ == "__main__":
    main()
