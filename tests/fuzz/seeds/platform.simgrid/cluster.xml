<?xml version='1.0'?><platform version="4.1">
<cluster id="c" radical="0-1,5" speed="2Gf" bw="100MBps" lat="1ms" bb_bw="1GBps" bb_lat="3ms">
<prop id="wattage_per_state" value="10:50:100"/></cluster></platform>