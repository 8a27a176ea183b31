format: 1
description: no overheads and no habits, so what the hardware alone allows
