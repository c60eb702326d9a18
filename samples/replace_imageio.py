"""The calls that take the place of imageio's and torchvision's."""

import numpy as np

import warpenc

ramp = np.add.outer(np.arange(144), np.arange(256))[..., None] + np.array([0, 60, 120])
frames = [((ramp + 4 * index) % 256).astype(np.uint8) for index in range(30)]

# imageio.mimsave("list.mp4", frames, fps=30)
warpenc.encode(frames, "list.mp4", fps=30)

# torchvision.io.write_video("array.mp4", video, fps=30, options={"crf": "18"})
warpenc.encode(np.stack(frames), "array.mp4", fps=30, crf=18)

# with imageio.get_writer("writer.mp4", fps=30) as writer: ... writer.append_data(frame)
with warpenc.Writer("writer.mp4", fps=30) as writer:
    for frame in frames:
        writer.write(frame)
print("wrote list.mp4, array.mp4 and writer.mp4")
