"""What a report holds."""

import base64
import json
import re
import zlib

import numpy as np


class Written:
    """A report, read without a browser."""

    def __init__(self, path):
        self.path, self.html = path, path.read_text("utf-8")
        blobs = dict(re.findall(r'<script id="([\w-]+)" type="text/plain">([^<]*)<', self.html))
        blobs.pop("code")
        unpacked = {name: zlib.decompress(base64.b64decode(text)) for name, text in blobs.items()}
        self.overview = self._read(unpacked["overview-data"])
        self.rows = self._listed(self._read(unpacked["row-data"])) if "row-data" in blobs else None
        self.other_clusters = self._read(unpacked["cluster-data"]) if "cluster-data" in blobs else None
        self.parts = list(blobs)
        self.columns = {column["name"]: column for column in self.overview["columns"]}
        # Everything that someone could dig out of the file.
        self.all_text = self.html + "".join(data.split(b"\n")[1].decode() for data in unpacked.values())
        self.words = " ".join(
            re.sub(r"<[^>]*>", "", re.sub(r"(?s)<(script|style).*?</\1>", "", self.html)).split()
        )

    @staticmethod
    def _listed(rows):
        for column in rows["columns"]:
            column["texts"] = column["texts"].split(" ") if column["kind"] == "number" else column["texts"]
        return rows | {"numbers": np.cumsum(rows["steps"]).tolist()}

    @staticmethod
    def _read(data):
        index, head, body = data.split(b"\n", 2)
        words, arrays = np.frombuffer(body, np.uint8).reshape(4, -1).T.copy().view("<u4").ravel(), {}
        for place, length, kind in json.loads(index):
            arrays[place], words = words[:length].view(f"<{kind}4"), words[length:]
        return json.loads(head, object_hook=lambda item: arrays.get(item.get("packed"), item))
