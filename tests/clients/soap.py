"""Calls two BPEL processes with zeep, which knows them only by their WSDL, and prints the answers."""

import json
import sys

import requests
import zeep

seller, counter, user, password = sys.argv[1:]
session = requests.Session()
session.auth = (user, password)


def connect(origin: str, process: str) -> zeep.Client:
    return zeep.Client(f"{origin}/process-api/soap/{process}?wsdl", transport=zeep.Transport(session=session))


quoting, ordering = connect(seller, "quote").service, connect(counter, "窓口").service
answers = [quoting.quote(item="tea", count=3)]
try:
    quoting.quote(item="tea", count=101)
except zeep.exceptions.Fault as fault:
    answers.append([fault.message, fault.detail[0].tag, fault.detail[0].text])
for count in (2, 101):
    answers.append(ordering.order(item="<b>茶 & 米</b>", count=count, seller=f"{seller}/process-api/soap/quote"))
print(json.dumps([*answers, type(ordering._binding).__name__]))
